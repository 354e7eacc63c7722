"""The entry object, and one module per workflow. Only this layer joins storage to methods."""
