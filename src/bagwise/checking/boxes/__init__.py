"""Checking boxes by what their own collection teaches: their classes, their edges, and what has none."""
