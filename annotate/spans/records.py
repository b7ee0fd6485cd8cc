"""A document with its labels, as plain values: what formats, reports and training share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from annotate.spans.span import Span

SPLITS = ("crowd", "noisy", "clean", "dev", "test")
TRUSTED_SPLITS = ("clean", "dev", "test")
HELD_OUT = ("dev", "test")  # their labels never feed a consensus, a finding or a gradient
SOURCES = ("import", "consensus", "fix", "review")
STATUSES = ("submitted", "skipped", "flagged", "surplus")  # only the first counts


@dataclass(frozen=True, slots=True)
class Annotation:
    """One annotator's answer."""

    annotator: str
    spans: tuple[Span, ...]
    status: str = "submitted"
    created: datetime | None = None
    seconds: float | None = None
    comment: str = ""
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Record:
    text: str
    id: str | int | None = None
    annotations: tuple[Annotation, ...] = ()
    spans: tuple[Span, ...] | None = None  # one layer, such as the curated; None is not empty
    split: str | None = None
    trusted: bool = False  # `spans` were reviewed whole, or are in clean, dev or test
    meta: dict[str, Any] = field(default_factory=dict)
    curated_source: str | None = None  # where `spans` came from, if a project had them

    @property
    def counted(self) -> tuple[Annotation, ...]:
        """The answers that count in agreement and training."""
        return tuple(a for a in self.annotations if a.status == "submitted")


def labels_in(records: Iterable[Record], *, uncounted: bool = False) -> list[str]:
    """Sorted, since a vote's ties go by label order, and must not depend on the file's order."""
    names: set[str] = set()
    for record in records:
        answers = record.annotations if uncounted else record.counted
        for spans in (record.spans or (), *(answer.spans for answer in answers)):
            names.update(span.label for span in spans)
    return sorted(names)
