2027-01-02 20:24:11 [FATAL] This fastdup version is deprecated, please reinstall from pypi using `pip install fastdup`
