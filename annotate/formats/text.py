"""Plain text: each line that is not blank is one document."""

from collections.abc import Iterator

from annotate.formats.reading import Entry, Faults
from annotate.formats.source import Source
from annotate.spans.checks import check_storable
from annotate.spans.records import Record


def recognises(source: Source, suffix: str) -> bool:
    return suffix in ("", ".txt", ".text")


def read(source: Source, faults: Faults) -> Iterator[Entry]:
    for number, line in source.lines():
        with faults.at(source.name, number):
            check_storable(line, "text")
            yield Entry(number, Record(line))
