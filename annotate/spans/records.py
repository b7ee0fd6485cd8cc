"""A document with its labels, as plain values: what formats, reports and training share."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from annotate.spans.span import Span

SPLITS = ("crowd", "noisy", "clean", "dev", "test")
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
