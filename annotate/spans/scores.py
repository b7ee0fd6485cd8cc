"""Strict span precision, recall and F1: start, end and label must all match."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotate.spans.span import Span


@dataclass
class Score:
    """Each ratio is None where its denominator is zero."""

    correct: int = 0
    predicted: int = 0
    expected: int = 0

    def add(self, expected: Iterable[Span], predicted: Iterable[Span]) -> None:
        """Count one text."""
        wanted, found = set(expected), set(predicted)
        self.correct += len(wanted & found)
        self.predicted += len(found)
        self.expected += len(wanted)

    @property
    def precision(self) -> float | None:
        return self.correct / self.predicted if self.predicted else None

    @property
    def recall(self) -> float | None:
        return self.correct / self.expected if self.expected else None

    @property
    def f1(self) -> float | None:
        total = self.predicted + self.expected
        return 2 * self.correct / total if total else None

    def to_json(self) -> dict[str, float | None]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1}


def score(expected: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]) -> Score:
    """Micro-averaged over texts, which the two arguments give in the same order."""
    total = Score()
    for wanted, found in zip(expected, predicted, strict=True):
        total.add(wanted, found)
    return total
