"""DCNER's two distillations of one text's noisy spans. Imports no torch.

`predictions` has the spans that each fold's tagger found in that text.
"""

from collections import Counter
from collections.abc import Sequence

from annotate.spans.span import Span, keep_first

Spans = Sequence[Span]


def high_density(noisy: Spans, predictions: Sequence[Spans]) -> tuple[Span, ...]:
    """Every span that anyone has. Of overlapping ones: the longest, most voted, then noisy."""
    votes = Counter(span for predicted in predictions for span in predicted)
    given = set(noisy)
    return keep_first(
        sorted(given.union(votes), key=lambda s: (-_length(s), -votes[s], s not in given, s))
    )


def low_density(noisy: Spans, predictions: Sequence[Spans]) -> tuple[Span, ...]:
    """Only noisy spans that every tagger supports, each at the shortest that anyone has it."""
    kept = []
    for span in noisy:
        support = [
            [other for other in predicted if other.label == span.label and other.overlaps(span)]
            for predicted in predictions
        ]
        if all(support):
            others = sorted(other for found in support for other in found)
            kept.append(min([span, *others], key=_length))  # on a tie, the first
    return keep_first(sorted(kept, key=lambda s: (_length(s), s)))


def _length(span: Span) -> int:
    return span.end - span.start
