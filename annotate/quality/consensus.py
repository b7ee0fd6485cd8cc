"""The consensus methods by name. A new one is a module and a line here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from annotate.messages import Message, Refusal
from annotate.quality.vote import vote
from annotate.spans.records import HELD_OUT, Record
from annotate.spans.span import Span


class Method(Protocol):
    """Takes the whole project, so that it can learn from one document about another."""

    def __call__(
        self, records: Sequence[Record], *, unit: str, labels: Sequence[str]
    ) -> list[tuple[Span, ...] | None]: ...


METHODS: dict[str, Method] = {"vote": vote}
DEFAULT_METHOD = "vote"


def consensus(
    records: Sequence[Record], *, method: str = DEFAULT_METHOD, unit: str, labels: Sequence[str]
) -> list[tuple[Span, ...] | None]:
    """Each record's spans, in characters; None for a record with no counted answer."""
    if method not in METHODS:
        raise Refusal(
            Message(
                "unknown_consensus_method",
                "“%(method)s” is not a consensus method. Choose one of: %(methods)s.",
                method=method,
                methods=", ".join(METHODS),
            )
        )
    # Hidden here, once, so that no method can learn from the labels that score a model.
    visible = [replace(r, spans=None, trusted=False) if r.split in HELD_OUT else r for r in records]
    return METHODS[method](visible, unit=unit, labels=labels)
