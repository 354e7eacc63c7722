"""When two spellings are the same word."""

import unicodedata


def word_key(word: str) -> str:
    """The form under which a word is compared: letter case, Unicode form and stray spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())
