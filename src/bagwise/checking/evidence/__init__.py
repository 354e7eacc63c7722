"""The kinds of evidence that a word applies to an image, one to a file."""
