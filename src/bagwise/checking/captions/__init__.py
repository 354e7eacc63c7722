"""Captions against their images: as wholes, and phrase by phrase."""
