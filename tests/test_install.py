"""bagwise as users get it. `make test-install` runs the slow tests here."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.processes import run

ROOT = Path(__file__).parents[1]
MAX_MEGABYTES = 600


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", out]
    subprocess.run(build, cwd=ROOT, check=True)
    [path] = out.glob("*.whl")
    return path


def test_the_wheel_holds_the_package_with_its_data_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert held == {path.relative_to(ROOT / "src").as_posix() for path in files if path.name[0] != "."}
    data = "py.typed", "checking/priors.json", "web/static/index.html", "formats/report/templates/report.html"
    assert held >= {f"bagwise/{name}" for name in data}


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_in_a_new_and_small_environment(source, wheel, tmp_path):
    """The git URL gives the last commit, not the working tree."""
    venv.create(home := tmp_path / "environment", with_pip=True, symlinks=sys.platform != "win32")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": home}))
    pip = [scripts / "python", "-m", "pip"]
    subprocess.run([*pip, "install", wheel if source == "wheel" else f"git+{ROOT.as_uri()}"], check=True)

    megabytes = sum(path.lstat().st_size for path in home.rglob("*")) / 1e6
    print(f"The environment takes {megabytes:.0f} MB.")
    assert megabytes < MAX_MEGABYTES
    assert "torch" not in run("freeze", program=pip, cwd=tmp_path)[0]

    out, _ = run("demo", "--scans", 40, program=[scripts / "bagwise"], cwd=tmp_path)
    assert "planted faults" in out
    assert "data:image/" in (tmp_path / "bagwise-demo" / "report.html").read_text("utf-8")
