"""The `check` workflow: from a folder's tags to ranked findings."""
