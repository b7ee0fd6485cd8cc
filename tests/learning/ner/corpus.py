"""A small made-up language that a tagger learns in a few steps."""

import random

from annotate.spans.records import Annotation, Record
from annotate.spans.span import Span
from learning.ner.options import Options
from learning.ner.training import train

LABELS = ("LOC", "PER")
NAMES = {"LOC": ["北京", "上海", "哈尔滨", "沪"], "PER": ["张三", "李四", "王小明", "𠮷田"]}
FILLER = "今天去了看见在和说的很好，"


def sentence(rng, mentions=2):
    text, spans = "", []
    for _ in range(mentions):
        text += "".join(rng.choices(FILLER, k=rng.randint(1, 4)))
        label = rng.choice(LABELS)
        name = rng.choice(NAMES[label])
        spans.append(Span(len(text), len(text) + len(name), label))
        text += name
    return text + "。", tuple(spans)


def curated(split, count, *, missed=0.0):
    """Documents with curated labels, each of which is left out with the chance `missed`."""
    rng = random.Random(split)
    return [
        Record(text, spans=tuple(s for s in spans if rng.random() >= missed), split=split)
        for text, spans in (sentence(rng) for _ in range(count))
    ]


def crowd(count):
    """Two careful annotators, and one who never marks a person."""
    rng = random.Random("crowd")
    return [
        Record(
            text,
            annotations=(
                Annotation("ann", spans),
                Annotation("bo", spans),
                Annotation("cy", tuple(span for span in spans if span.label != "PER")),
            ),
        )
        for text, spans in (sentence(rng) for _ in range(count))
    ]


def run(records, *, out=None, on_progress=lambda event: None, unit="auto", **options):
    return train(
        records,
        Options(**{"device": "cpu", "epochs": 3, **options}),
        unit=unit,
        labels=LABELS,
        out=out,
        on_progress=on_progress,
        threads=1,
    )


def codes(result):
    return [notice["code"] for notice in result["notices"]]
