"""Records, array aliases and errors that every layer shares. No input or output."""
