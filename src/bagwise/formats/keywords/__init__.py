"""Keywords of photo tools: XMP sidecars, and what is embedded in the image."""
