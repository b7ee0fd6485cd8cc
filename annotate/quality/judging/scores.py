"""Strict span scores with bootstrap intervals: overall, by label, and by whether it was seen."""

from collections.abc import Callable, Container, Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from annotate.spans.scores import Score
from annotate.spans.span import Span

RESAMPLES = 1000
SEED = 0
Z = 1.959964
FEWEST = 5  # documents; resampling fewer says nothing about the next one
BLOCK = 1 << 21  # random numbers held at once
CORRECT, PREDICTED, EXPECTED = range(3)

Interval = list[float] | None


class Case(NamedTuple):
    """One document, with what a model found in it."""

    text: str
    expected: Sequence[Span]
    found: Sequence[Span]
    confidences: Sequence[float]


def tally(
    cases: Sequence[Case], groups: int = 1, group: Callable[[str, Span], int] = lambda *_: 0
) -> np.ndarray:
    """(documents, groups, 3): the spans that are correct, predicted and expected."""
    counts = np.zeros((len(cases), groups, 3))
    for row, case in zip(counts, cases, strict=True):
        expected, found = set(case.expected), set(case.found)
        for column, spans in enumerate((expected & found, found, expected)):
            for span in spans:
                row[group(case.text, span), column] += 1
    return counts


def f1(counts: np.ndarray) -> np.ndarray:
    """Over the last axis; NaN where there is no span at all."""
    with np.errstate(invalid="ignore"):
        return 2 * counts[..., CORRECT] / (counts[..., PREDICTED] + counts[..., EXPECTED])


def resampled(counts: np.ndarray) -> np.ndarray:
    """(documents, …) gives (resamples, …). All columns share each draw, so they are paired."""
    size, rng = len(counts), np.random.default_rng(SEED)
    if size < FEWEST:
        return np.zeros((0, *counts.shape[1:]))
    flat, step, sums = counts.reshape(size, -1), max(1, BLOCK // size), []
    for start in range(0, RESAMPLES, step):
        draws = rng.integers(size, size=(min(step, RESAMPLES - start), size))
        sums.append(np.array([np.bincount(draw, minlength=size) for draw in draws], float) @ flat)
    return np.concatenate(sums).reshape(RESAMPLES, *counts.shape[1:])


def interval(values: np.ndarray) -> Interval:
    """The middle 95% of the resamples. None for a figure that rests on under three documents.

    Over a tenth of the resamples lack those documents, and the rest would mostly agree.
    """
    defined = values[~np.isnan(values)]
    if len(defined) < 0.9 * RESAMPLES:
        return None
    return np.percentile(defined, [2.5, 97.5]).tolist()


def wilson(share: float, count: int) -> list[float]:
    """For a share that may be all or none of a few, where resampling gives no width."""
    pull = Z * Z / count
    middle, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull * pull / 4)
    return [max(0.0, (middle - reach) / (1 + pull)), min(1.0, (middle + reach) / (1 + pull))]


def _f1_interval(counts: np.ndarray, drawn: np.ndarray) -> Interval:
    """Of (documents, 3). If all is right, or nothing, every resample says so, however few they are.

    F1 is 2J / (1 + J), where J is the correct share of the spans that either side has. J then gets
    Wilson's interval, with a trial for each document that has such a span.
    """
    ends, score = interval(drawn), float(f1(counts.sum(axis=0)))
    if ends is None or score not in (0, 1):
        return ends
    low, high = (2 * share / (1 + share) for share in wilson(score, int(counts.any(axis=1).sum())))
    return [min(low, score), max(high, score)]


def scored(counts: np.ndarray) -> list[dict[str, Any]]:
    """Of a tally: all its groups together, and then each."""
    counts = np.concatenate([counts.sum(axis=1, keepdims=True), counts], axis=1)
    totals = [Score(*map(int, total)) for total in counts.sum(axis=0)]
    drawn = f1(resampled(counts))
    return [
        {
            **total.to_json(),
            "interval": _f1_interval(counts[:, group], drawn[:, group]),
            "support": total.expected,
            "predicted": total.predicted,
        }
        for group, total in enumerate(totals)
    ]


def labels_of(cases: Sequence[Case], order: Sequence[str]) -> list[str]:
    """Those that occur. A model may give one that `order` no longer has."""
    used = {span.label for case in cases for span in (*case.expected, *case.found)}
    return [label for label in order if label in used] + sorted(used.difference(order))


def tally_labels(cases: Sequence[Case], labels: Sequence[str]) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(labels)}
    return tally(cases, len(labels), lambda _, span: numbers[span.label])


def by_label(cases: Sequence[Case], order: Sequence[str]) -> dict[str, Any]:
    labels = labels_of(cases, order)
    overall, *each = scored(tally_labels(cases, labels))
    return {**overall, "labels": dict(zip(labels, each, strict=True))}


def by_familiarity(cases: Sequence[Case], taught: Container[str]) -> dict[str, Any]:
    """A span is seen if its characters were marked in training, under any label."""
    counts = tally(cases, 2, lambda text, span: int(text[span.start : span.end] not in taught))
    return dict(zip(("seen", "unseen"), scored(counts)[1:], strict=True))
