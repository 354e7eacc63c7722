"""Finding, decoding and orienting image files."""
