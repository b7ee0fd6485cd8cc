"""A transformer's word pieces, given to our tokens by their offsets. Imports no torch."""

import math
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from learning.ner.ragged import Ints
from learning.ner.splitting import Tokens

PIECES = 8  # the most that a token keeps
SURROGATE = re.compile("[\ud800-\udfff]")
WORD = re.compile(r"[^\W\d_\u2e80-\U0010ffff]{2,}")  # Chinese beside a word is no part of it
AT_ONCE = 4096  # texts; the tokenizer's results take much memory


class Pieces:
    def __init__(self, tokenizer: Any) -> None:
        """Of the `tokenizers` package."""
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a text's own "[SEP]" is text
        self.tokenizer = tokenizer
        probe = tokenizer.encode("a")
        own = [place for place, text in enumerate(probe.sequence_ids) if text is not None]
        self.opening: list[int] = probe.ids[: own[0]]  # such as [CLS]
        self.closing: list[int] = probe.ids[own[-1] + 1 :]

    def recased(self, text: str) -> str:
        """Each word in capitals takes the letter case that the tokenizer knows best.

        A cased one shatters LONDON, and has one piece for London and for NATO. Capitals among
        small letters are meant, so there a word changes only to save pieces.
        """
        shouted = text.isupper()

        def respelt(found: re.Match[str]) -> str:
            if not (word := found[0]).isupper():
                return word
            others = [form for form in (word.capitalize(), word.lower()) if len(form) == len(word)]
            ranks = {form: self._rarity(form) for form in (word, *others)}
            best = min(ranks, key=ranks.__getitem__)
            return best if shouted or ranks[best][0] < ranks[word][0] else word

        return text if text == text.lower() else WORD.sub(respelt, text)

    def _rarity(self, word: str) -> tuple[float, int]:
        """Its pieces, and the number of the rarest: a vocabulary lists the common ones first."""
        found = self.tokenizer.encode(f" {word}", add_special_tokens=False)
        if getattr(self.tokenizer.model, "unk_token", None) in found.tokens:
            return math.inf, 0
        return len(found), max(found.ids, default=0)

    def columns(self, texts: Sequence[str], tokens: Tokens) -> Ints:
        """[tokens, PIECES]: each piece's number plus 1, and then zeros.

        A piece goes to the first token that ends after its start. So a token has none where a
        piece reaches into it from the token before, or where the tokenizer drops its characters.
        """
        found = np.zeros((len(tokens.numbers), PIECES), np.int32)
        for first in range(0, len(texts), AT_ONCE):
            sound = [SURROGATE.sub("\ufffd", text) for text in texts[first : first + AT_ONCE]]
            cased = list(map(self.recased, sound))
            encoded = self.tokenizer.encode_batch(cased, add_special_tokens=False)
            row = first + np.repeat(np.arange(len(sound)), [len(own) for own in encoded])
            ids = np.fromiter(chain.from_iterable(own.ids for own in encoded), np.int64)
            start = np.fromiter((at for own in encoded for at, _ in own.offsets), np.int64)
            token = np.searchsorted(tokens.bounds[1], start + tokens.origins[row], "right")
            within = token < tokens.offsets[row + 1]
            token, ids = np.maximum.accumulate(token[within]), ids[within]
            rank = np.arange(len(token)) - np.searchsorted(token, token)
            found[token[rank < PIECES], rank[rank < PIECES]] = ids[rank < PIECES] + 1
        return found
