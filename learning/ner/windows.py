"""Overlapping windows over a long text, measured in tokens. Imports no torch."""

from collections.abc import Iterable
from typing import NamedTuple

from annotate.spans.span import Span

SIZE = 192
MARGIN = 24  # context on each side of a seam


class Window(NamedTuple):
    start: int
    end: int
    keep: slice  # within the window; the kept parts of all windows make up the text


def windows(length: int, size: int = SIZE, margin: int = MARGIN) -> list[Window]:
    found, seam = [], 0
    while seam < length:
        start = max(0, seam - margin)
        end = min(length, start + size)
        next_seam = end if end == length else end - margin
        found.append(Window(start, end, slice(seam - start, next_seam - start)))
        seam = next_seam
    return found


def training_windows(length: int, spans: Iterable[Span]) -> list[tuple[int, int]]:
    """The same windows, each grown until neither of its edges cuts a span."""
    if length <= SIZE:
        return [(0, length)] if length else []
    inside = {position for span in spans for position in range(span.start + 1, span.end)}
    grown = []
    for start, end, _ in windows(length):
        while start in inside:
            start -= 1
        while end in inside:
            end += 1
        grown.append((start, end))
    return list(dict.fromkeys(grown))
