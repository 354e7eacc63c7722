"""Methods for cargo: where goods lie in a scan, what is left over, how much there is, and what to open."""
