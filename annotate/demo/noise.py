"""Simulated noise for curated labels. As in a real corpus, the same mentions keep going wrong."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from random import Random

from annotate.demo.mistakes import Mistake, clip, confuse, lengthen, lookalikes, miss
from annotate.spans.span import Span, keep_first

CHANCE = 0.5  # that an occurrence of an error-prone mention is wrong


def add_noise(
    sentences: Sequence[tuple[str, Sequence[Span]]], rng: Random
) -> list[tuple[Span, ...]]:
    counts = Counter(text[s.start : s.end] for text, spans in sentences for s in spans)
    turns = cycle((miss, confuse, lengthen))
    prone: dict[str, Mistake] = {}
    for mention, count in counts.most_common():
        whole = Span(0, len(mention), "")
        if clip(whole, mention) != whole:
            prone[mention] = clip
        elif count > 1:
            prone[mention] = next(turns)

    def noisy(span: Span, text: str) -> Span | None:
        mistake = prone.get(text[span.start : span.end])
        return mistake(span, text) if mistake and rng.random() < CHANCE else span

    return [
        keep_first([*filter(None, (noisy(s, text) for s in spans)), *lookalikes(text, CHANCE, rng)])
        for text, spans in sentences
    ]
