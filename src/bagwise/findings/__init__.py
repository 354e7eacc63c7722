"""Scores in, what a person reads out."""
