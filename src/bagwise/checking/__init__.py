"""Findings from vectors and tags."""
