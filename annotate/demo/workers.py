"""Simulated workers, each with a habit of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from annotate.demo.mistakes import Mistake, clip, confuse, lengthen, lookalikes, miss
from annotate.spans.records import Annotation
from annotate.spans.span import Span, keep_first


@dataclass(frozen=True)
class Worker:
    name: str
    habits: dict[Mistake, float]  # each mistake's chance, for each entity
    invents: float  # the chance of marking a word that only looks like an entity
    pace: float  # seconds for each character read
    slips_on: tuple[str, ...] = ("PER", "LOC", "ORG")

    def answer(self, text: str, truth: Sequence[Span], rng: Random) -> Annotation:
        marked = [self._mark(span, text, rng) for span in truth]
        spans = keep_first([*filter(None, marked), *lookalikes(text, self.invents, rng)])
        seconds = (1.5 + self.pace * len(text) + 1.8 * len(spans)) * (0.7 + 0.8 * rng.random())
        return Annotation(self.name, spans, seconds=round(seconds, 1))

    def _mark(self, span: Span, text: str, rng: Random) -> Span | None:
        for mistake, chance in self.habits.items():
            if span.label in self.slips_on and rng.random() < chance:
                return mistake(span, text)
        return span


WORKERS = (
    Worker("simulated-careful", {miss: 0.02, confuse: 0.01}, invents=0.02, pace=0.45),
    Worker("simulated-misses", {miss: 0.45}, invents=0, pace=0.1),
    Worker("simulated-long-spans", {lengthen: 0.35, miss: 0.04}, invents=0.05, pace=0.25),
    Worker("simulated-clips-suffixes", {miss: 0.06, clip: 0.85}, invents=0.05, pace=0.25),
    Worker(
        "simulated-confuses-types",
        {confuse: 0.35, miss: 0.04},
        invents=0.05,
        pace=0.3,
        slips_on=("LOC", "ORG"),
    ),
    Worker("simulated-over-marks", {lengthen: 0.05, confuse: 0.03}, invents=0.9, pace=0.35),
)
