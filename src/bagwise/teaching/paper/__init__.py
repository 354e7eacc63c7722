"""Multiple-instance active learning as in Liu et al. 2009, and the earlier method of Settles et al. 2007."""
