"""The two text encoders. Each takes one text at a time, so that a vector never depends on its company."""

import unicodedata
import zlib
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from bagwise.core.arrays import Floats, unit
from bagwise.encoders import towers
from bagwise.encoders.models import MINILM, SIGLIP, Model, damaged, fetch
from bagwise.encoders.runtime import open_session, start, verified_weights

UNKNOWN = 100
"""MiniLM's token for a word that it cannot spell. Two other tokens open and close every text."""


class SiglipText:
    """Text in the space of SigLIP's image vectors."""

    def __init__(self) -> None:
        self._session = open_session("siglip-text", SIGLIP, towers.siglip_text)
        self._tokenizer = _tokenizer(SIGLIP)

    def __call__(self, text: str) -> Floats:
        ids = self._tokenizer.encode(text).ids[:63]
        padded = np.pad(ids, (0, 64 - len(ids)), constant_values=1).astype(np.int64)  # 1 also ends a text.
        [vectors] = self._session.run(None, {"ids": padded[None]})
        return unit(vectors[0])


class MiniLM:
    """Text in a space where nearness is likeness of meaning."""

    def __init__(self) -> None:
        self._session = start(verified_weights(MINILM))
        self._tokenizer = _tokenizer(MINILM)

    def __call__(self, text: str) -> Floats:
        encoding = self._tokenizer.encode(text)
        ids = np.array([encoding.ids[: min(sum(encoding.attention_mask), 128)]], np.int64)
        if 2 * (ids == UNKNOWN).sum() >= ids.size - 2:
            # All words of a script that it cannot read would mean the same, so each gets its own direction.
            return unit(np.random.default_rng(zlib.crc32(text.encode())).standard_normal(384, np.float32))
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [tokens] = self._session.run(None, inputs)
        return unit(tokens[0].mean(axis=0))

    def is_english(self, word: str) -> bool:
        """Whether it knows the word, or its parts. A made-up one such as `ohwx` falls into single letters."""
        encoding = self._tokenizer.encode(word)
        parts = list(encoding.ids[1 : sum(encoding.attention_mask) - 1])
        is_latin = unicodedata.normalize("NFKD", word)[:1].isascii()
        return is_latin and UNKNOWN not in parts and (len(parts) == 1 or len(word) > 2.25 * len(parts))


def _tokenizer(model: Model) -> Any:
    path = fetch(model, "tokenizer.json")
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # It raises nothing narrower.
        raise damaged(model, path) from error
    # Version 1 added this step. Both are allowed, since `transformers` holds many users to an older one.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
