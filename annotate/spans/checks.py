"""What a text, a name or a span must be, whether it comes from a file, a page or the API."""

import re

from annotate.messages import Message, Refusal
from annotate.spans.span import Span

MAX_NAME = 150  # characters in a label's or an annotator's name
MAX_ID = 255

# PostgreSQL cannot store NUL, and UTF-8 cannot hold half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_storable(text: str, key: str) -> None:
    if found := _UNSTORABLE.search(text):
        character = f"U+{ord(found[0]):04X}"
        raise Refusal(
            Message(
                "unstorable",
                "“%(key)s” holds %(character)s, a NUL or half a surrogate pair, "
                "which cannot be stored.",
                key=key,
                character=character,
            )
        )


def check_name(name: str, key: str, limit: int = MAX_NAME) -> None:
    check_storable(name, key)
    if not name.strip() or len(name) > limit:
        raise Refusal(
            Message(
                "bad_name", "“%(key)s” must have 1 to %(limit)s characters.", key=key, limit=limit
            )
        )


def check_span(span: Span, text: str) -> None:
    offsets = {"start": span.start, "end": span.end}
    if span.end <= span.start:
        raise Refusal(
            Message(
                "empty_span",
                "The span %(start)s–%(end)s is empty: its end must be after its start.",
                **offsets,
            )
        )
    if span.start < 0 or span.end > len(text):
        raise Refusal(
            Message(
                "outside_text",
                "The span %(start)s–%(end)s is outside the text, which has %(length)s characters.",
                length=len(text),
                **offsets,
            )
        )
