"""Documents for tests, written with their spans inline: `[北京|LOC]很大`."""

import re

from annotate.spans.records import Annotation, Record
from annotate.spans.span import Span

LABELS = ("PER", "LOC", "ORG")


def parse(marked):
    text, spans = "", []
    for plain, mention, label in re.findall(r"([^[]+)|\[([^|]+)\|(\w+)]", marked):
        if label:
            spans.append(Span(len(text), len(text) + len(mention), label))
        text += plain or mention
    return text, tuple(spans)


def document(curated=None, *, split=None, trusted=None, id="d", **answers):
    parsed = {name: parse(marked) for name, marked in answers.items()}
    (text,) = {parse(marked)[0] for marked in (curated, *answers.values()) if marked}
    return Record(
        text,
        id=id,
        annotations=tuple(Annotation(name, spans) for name, (_, spans) in parsed.items()),
        spans=parse(curated)[1] if curated else None,
        split=split,
        trusted=split in ("clean", "dev", "test") if trusted is None else trusted,
    )
