"""The demo's documents, the same on every call.

A language model wrote `sentences.txt` and its labels, as `[鲁迅|PER]出生在[绍兴|LOC]。`.
"""

import re
from dataclasses import replace
from importlib.resources import files
from random import Random

from annotate.demo.noise import add_noise
from annotate.demo.workers import WORKERS
from annotate.spans.records import HELD_OUT, Record
from annotate.spans.span import Span

LABELS = ("PER", "LOC", "ORG")
OVERLAP = 3
SEED = 0

# Documents in each split; the rest are crowd.
SIZES = {"test": 45, "dev": 45, "clean": 80, "noisy": 130}
# The answers that the last crowd documents have, so that a newcomer finds work.
UNFINISHED = (2,) * 20 + (1,) * 10 + (0,) * 10

_MARKED = re.compile(r"\[([^|\]]+)\|([A-Z]+)]")


def guideline() -> str:
    return _read("guideline.md")


def sentences() -> list[tuple[str, tuple[Span, ...]]]:
    """Each text with its model-made labels, which the simulation takes for the truth."""
    return [_parse(line) for line in _read("sentences.txt").splitlines()]


def records() -> list[Record]:
    rng = Random(SEED)
    truth = sentences()
    rng.shuffle(truth)
    held = [split for split, size in reversed(SIZES.items()) for _ in range(size)]
    crowd = len(truth) - len(held)
    answers = [OVERLAP] * (crowd - len(UNFINISHED)) + list(UNFINISHED)
    answers += [0 if split in HELD_OUT else OVERLAP for split in held]

    made = [
        Record(
            text,
            id=f"demo-{number:03}",
            annotations=tuple(w.answer(text, spans, rng) for w in rng.sample(WORKERS, count)),
            spans=None if split == "crowd" else spans,
            split=split,
            trusted=split in ("clean", *HELD_OUT),
            meta={"labels": "model-labelled", "workers": "simulated"},
        )
        for number, ((text, spans), split, count) in enumerate(
            zip(truth, ["crowd"] * crowd + held, answers, strict=True), start=1
        )
    ]
    noisy = [index for index, record in enumerate(made) if record.split == "noisy"]
    for index, spans in zip(noisy, add_noise([truth[i] for i in noisy], rng), strict=True):
        made[index] = replace(made[index], spans=spans)
    return made


def _read(name: str) -> str:
    return files("annotate.demo").joinpath(name).read_text(encoding="utf-8")


def _parse(line: str) -> tuple[str, tuple[Span, ...]]:
    spans = []
    for found in _MARKED.finditer(line):
        start = len(_MARKED.sub(r"\1", line[: found.start()]))
        spans.append(Span(start, start + len(found[1]), found[2]))
    return _MARKED.sub(r"\1", line), tuple(spans)
