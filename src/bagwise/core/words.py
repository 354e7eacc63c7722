"""When two spellings are the same word, and how things are counted in a message."""

import unicodedata


def word_key(word: str) -> str:
    """The form under which a word is compared: letter case, Unicode form and stray spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def counted(count: int, noun: str) -> str:
    """Such as "1 tag" and "1,200 tags"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("x") else "s")
