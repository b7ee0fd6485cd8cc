"""Texts as numbers: each token's own, and those of its features. Imports no torch.

Saved models depend on how the keys here are spelt. To change one, add an encoder.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from annotate.spans.span import Span
from annotate.spans.tokens import tokenize

UNKNOWN = 0  # a token that is not in the vocabulary; as a feature, none
MIN_FEATURE_COUNT = 2
MAX_FEATURES = 300_000
OWN_FEATURES = 5  # the most that `own_features` gives


@dataclass(frozen=True, eq=False)
class Text:
    bounds: np.ndarray  # [tokens, 2]: start and end in characters
    ids: np.ndarray  # [tokens, columns]: the token, then its features

    def __len__(self) -> int:
        return len(self.ids)

    def in_characters(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        at = self.bounds.item
        return tuple(Span(at(s.start, 0), at(s.end - 1, 1), s.label) for s in spans)


@lru_cache(maxsize=1 << 16)
def fold(token: str) -> str:
    """Without the differences of case, width and digits, which the shape keeps."""
    plain = unicodedata.normalize("NFKC", token).lower()
    return "".join("0" if character.isdecimal() else character for character in plain)


def token_key(token: str, encoder: str) -> str:
    return fold(token) if encoder == "features" else token


def own_features(token: str) -> list[str]:
    """What a token shows by itself: its runs of Unicode categories, and a word's ends."""
    runs = [category for category, _ in groupby(map(unicodedata.category, token))]
    features = ["shape:" + "".join(runs[:4])]
    if len(token) > 1:
        word = fold(token)
        features += [f"head1:{word[:1]}", f"head3:{word[:3]}"]
        features += [f"tail2:{word[-2:]}", f"tail3:{word[-3:]}"]
    return features


def bigrams(tokens: Sequence[str]) -> list[str]:
    """Each single character with the token after it; empty for a word, where pairs are rare."""
    return [
        f"pair:{fold(token)} {fold(following)}" if len(token) == 1 else ""
        for token, following in pairwise([*tokens, ""])
    ]


class Vocabulary:
    """Numbers count from 1, in the order of `tokens` and of `features`."""

    def __init__(
        self, *, unit: str, encoder: str, tokens: Sequence[str], features: Sequence[str]
    ) -> None:
        self.unit = unit
        self.encoder = encoder
        self.tokens = {token: number for number, token in enumerate(tokens, start=1)}
        self.features = {feature: number for number, feature in enumerate(features, start=1)}
        self._row = lru_cache(maxsize=1 << 16)(self._own_ids)

    def encode(self, text: str) -> Text:
        bounds = tokenize(text, self.unit) if text.strip() else []
        tokens = [text[start:end] for start, end in bounds]
        featured = self.encoder == "features"
        ids = np.zeros((len(tokens), 2 + OWN_FEATURES if featured else 1), np.int32)
        if tokens:
            ids[:] = [self._row(token) for token in tokens]
            if featured:
                ids[:, 1] = [self.features.get(pair, UNKNOWN) for pair in bigrams(tokens)]
        return Text(np.array(bounds, np.int32).reshape(-1, 2), ids)

    def _own_ids(self, token: str) -> list[int]:
        """The token's row, with the place of its bigram left empty."""
        row = [self.tokens.get(token_key(token, self.encoder), UNKNOWN)]
        if self.encoder == "features":
            own = [self.features.get(feature, UNKNOWN) for feature in own_features(token)]
            row += [UNKNOWN, *own, *[UNKNOWN] * (OWN_FEATURES - len(own))]
        return row


def count(texts: Iterable[str], *, unit: str, encoder: str) -> tuple[Counter[str], Counter[str]]:
    """How often each token occurs, and each feature that is common enough to learn."""
    written: Counter[str] = Counter()
    features: Counter[str] = Counter()
    for text in texts:
        pieces = [text[start:end] for start, end in tokenize(text, unit)]
        written.update(pieces)
        if encoder == "features":
            features.update(filter(None, bigrams(pieces)))
    tokens: Counter[str] = Counter()
    for token, times in written.items():
        tokens[token_key(token, encoder)] += times
        if encoder == "features":
            features.update(dict.fromkeys(own_features(token), times))
    common = {key: n for key, n in features.most_common(MAX_FEATURES) if n >= MIN_FEATURE_COUNT}
    return tokens, Counter(common)
