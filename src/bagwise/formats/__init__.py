"""Tag files, manifests, exports and the report: one module per format."""
