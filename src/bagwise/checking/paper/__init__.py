"""MIRRORING as Boyd and Griffin wrote it, with its variants and the baselines that they discuss."""
