"""What every reader yields, and the collector that reports several faults at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from annotate.messages import Message, Refusal
from annotate.spans.records import Record

MAX_FAULTS = 50


class Entry(NamedTuple):
    line: int
    record: Record


class Faults:
    def __init__(self) -> None:
        self.messages: list[Message] = []

    def add(self, message: Message) -> None:
        if len(self.messages) == MAX_FAULTS:
            raise Refusal(
                *self.messages,
                Message("more_faults", "Stopped after %(count)s errors.", count=MAX_FAULTS),
            )
        self.messages.append(message)

    @contextmanager
    def at(self, file: str, line: int) -> Iterator[None]:
        """Note a refusal in the block as a fault of that line, and go on."""
        try:
            yield
        except Refusal as refusal:
            for message in refusal.messages:
                self.add(message.at(file, line))

    def refuse_if_any(self) -> None:
        if self.messages:
            raise Refusal(*self.messages)
