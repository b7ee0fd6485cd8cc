"""Tag schemes: flat spans, measured in tokens, as one tag number per token."""

from collections.abc import Iterable, Sequence

from annotate.spans.span import Span

BIO = "BI"
BIOES = "BIES"
OUTSIDE = 0


class TagScheme:
    """Tag 0 is O. Each label's tags follow in label order, and within it in prefix order."""

    def __init__(self, prefixes: str, labels: Sequence[str]) -> None:
        self.prefixes = prefixes
        self.labels = tuple(labels)
        self.tags = [("O", ""), *((prefix, label) for label in labels for prefix in prefixes)]
        self._numbers = {tag: number for number, tag in enumerate(self.tags)}

    def __len__(self) -> int:
        return len(self.tags)

    @property
    def names(self) -> list[str]:
        return [f"{prefix}-{label}" if label else prefix for prefix, label in self.tags]

    def encode(self, spans: Iterable[Span], length: int) -> list[int]:
        tags = [OUTSIDE] * length
        for start, end, label in spans:
            prefixes = ["B"] + ["I"] * (end - start - 1)
            if self.prefixes == BIOES:
                prefixes[-1] = "E" if end - start > 1 else "S"
            tags[start:end] = [self._numbers[prefix, label] for prefix in prefixes]
        return tags

    def decode(self, tags: Iterable[int]) -> tuple[Span, ...]:
        """Any sequence decodes: a stray I or E opens a span."""
        spans: list[Span] = []
        open_label = None
        for position, number in enumerate(tags):
            prefix, label = self.tags[number]
            if prefix in "IE" and label == open_label:
                spans[-1] = spans[-1]._replace(end=position + 1)
            elif prefix != "O":
                spans.append(Span(position, position + 1, label))
            open_label = label if prefix in "BI" else None
        return tuple(spans)
