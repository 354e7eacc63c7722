"""The JSON routes, one module for each view of the page."""
