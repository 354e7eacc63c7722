"""Metrics, planted faults, simulated answers and learning curves."""
