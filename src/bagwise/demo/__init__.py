"""Synthetic cargo scans and their manifests."""
