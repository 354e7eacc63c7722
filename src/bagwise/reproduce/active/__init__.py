"""The experiments of Liu et al. 2009, on any data whose regions have labels."""
