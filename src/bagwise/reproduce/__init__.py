"""The papers' experiments, tables and figures."""
