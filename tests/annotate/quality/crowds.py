"""Seeded crowds over texts of one-character tokens, and their tags for the oracles."""

import random

from annotate.spans.records import Annotation, Record
from annotate.spans.span import Span
from tests.annotate.notation import LABELS


def random_spans(rng, length):
    spans, start = [], rng.randrange(4)
    while (end := start + rng.randint(1, 3)) <= length:
        spans.append(Span(start, end, rng.choice(LABELS)))
        start = end + rng.randrange(6)
    return tuple(spans)


def crowd(seed, *, documents=40, overlap=(1, 5), annotators=6):
    rng = random.Random(seed)
    records = []
    for number in range(documents):
        text = "".join(rng.choices("山水田", k=rng.randint(2, 14)))
        truth = random_spans(rng, len(text))
        answers = tuple(
            Annotation(
                f"w{worker}",
                random_spans(rng, len(text))
                if rng.random() < 0.3
                else tuple(span for span in truth if rng.random() < 0.8),
            )
            for worker in rng.sample(range(annotators), rng.randint(*overlap))
        )
        records.append(Record(text, id=number, annotations=answers))
    return records


def tags(record, answer, only=None):
    row = ["O"] * len(record.text)
    for start, end, label in answer.spans:
        if only in (None, label):
            row[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return row
