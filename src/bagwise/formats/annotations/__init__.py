"""Formats of annotation tools, whose tags come with boxes."""
