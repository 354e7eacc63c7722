"""Spellings, codes, word vectors and WordNet."""
