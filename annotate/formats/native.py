"""Native JSONL: one document a line, with its annotators' answers, one layer of spans, or both."""

import json
import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from annotate.formats.reading import Entry, Faults
from annotate.formats.source import Source
from annotate.messages import Message, Refusal
from annotate.spans.checks import MAX_ID, check_name, check_span, check_storable
from annotate.spans.records import SOURCES, SPLITS, STATUSES, Annotation, Record
from annotate.spans.span import Span, in_order

RECORD_KEYS = ("id", "text", "annotations", "spans", "split", "trusted", "curated_source", "meta")
ANNOTATION_KEYS = ("annotator", "spans", "status", "created", "seconds", "comment", "meta")
SPAN_KEYS = ("start", "end", "label", "text", "confidence")
MAX_NESTING = 32

Object = dict[str, Any]


def recognises(source: Source, suffix: str) -> bool:
    return suffix in (".jsonl", ".ndjson", ".json") or any(
        line.lstrip().startswith('{"') for _, line in islice(source.lines(), 5)
    )


def read(source: Source, faults: Faults) -> Iterator[Entry]:
    reader = _Reader()
    for index, (number, line) in enumerate(source.lines()):
        if index == 0 and (line.strip() in ("[", "{") or line.lstrip().startswith("[{")):
            faults.add(
                Message(
                    "not_lines", "This is one JSON value. JSONL has one whole object on each line."
                ).at(source.name, number)
            )
            return
        with faults.at(source.name, number):
            yield Entry(number, reader.record(_parse(line)))
    if reader.kept:
        source.notices.append(
            Message(
                "kept_as_meta",
                "These keys are not part of the format, and were kept as meta: %(keys)s.",
                keys=", ".join(sorted(reader.kept)[:20]),
            ).at(source.name)
        )
    if reader.ignored:
        source.notices.append(
            Message(
                "span_keys_ignored",
                "A span is its start, end and label. These keys of spans were left out: %(keys)s.",
                keys=", ".join(sorted(reader.ignored)[:20]),
            ).at(source.name)
        )


def write(record: Record, confidences: Sequence[float] | None = None) -> str:
    """One line. `confidences` go with `record.spans`, in order."""
    data: Object = {} if record.id is None else {"id": record.id}
    data["text"] = record.text
    if record.annotations or record.spans is None:
        data["annotations"] = [_annotation_json(a) for a in record.annotations]
    if record.spans is not None:
        data["spans"] = spans_json(record.spans, confidences)
    optional = {
        "split": record.split,
        "trusted": record.trusted,
        "curated_source": record.curated_source,
        "meta": record.meta,
    }
    data.update({key: value for key, value in optional.items() if value})
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")) + "\n"


def spans_json(spans: Sequence[Span], confidences: Sequence[float] | None = None) -> list[Object]:
    if confidences is None:
        return [span._asdict() for span in spans]
    return [{**s._asdict(), "confidence": c} for s, c in zip(spans, confidences, strict=True)]


def _annotation_json(annotation: Annotation) -> Object:
    optional = {
        "status": None if annotation.status == "submitted" else annotation.status,
        "created": annotation.created and annotation.created.isoformat(),
        "seconds": annotation.seconds,
        "comment": annotation.comment or None,
        "meta": annotation.meta or None,
    }
    return {
        "annotator": annotation.annotator,
        "spans": spans_json(annotation.spans),
        **{key: value for key, value in optional.items() if value is not None},
    }


class _Reader:
    def __init__(self) -> None:
        self.kept: set[str] = set()
        self.ignored: set[str] = set()

    def record(self, data: Any) -> Record:
        known, meta = self._with_meta(data, RECORD_KEYS)
        text = known.get("text")
        if not isinstance(text, str) or not text.strip():
            raise Refusal(Message("no_text", "“text” must be a string that is not blank."))
        check_storable(text, "text")
        annotations = tuple(self._annotation(a, text) for a in _list(known, "annotations"))
        _check_one_each(annotations)
        return Record(
            text=text,
            id=_identifier(known["id"], "id", MAX_ID) if "id" in known else None,
            annotations=annotations,
            spans=self._spans(known, text) if "spans" in known else None,
            split=_choice(known, "split", SPLITS),
            trusted=_typed(known, "trusted", bool, False),
            curated_source=_choice(known, "curated_source", SOURCES),
            meta=meta,
        )

    def _annotation(self, data: Any, text: str) -> Annotation:
        known, meta = self._with_meta(data, ANNOTATION_KEYS)
        status = _choice(known, "status", STATUSES) or "submitted"
        if status == "submitted":
            _required(known, "spans")  # leaving it out could as well mean "never seen"
        comment = _typed(known, "comment", str, "")
        check_storable(comment, "comment")
        return Annotation(
            annotator=str(_identifier(_required(known, "annotator"), "annotator")).strip(),
            spans=self._spans(known, text),
            status=status,
            created=_moment(known["created"]) if "created" in known else None,
            seconds=_number(known, "seconds", low=0) if "seconds" in known else None,
            comment=comment,
            meta=meta,
        )

    def _spans(self, known: Object, text: str) -> tuple[Span, ...]:
        return in_order(self._span(data, text) for data in _list(known, "spans"))

    def _span(self, data: Any, text: str) -> Span:
        known, unknown = _split_keys(data, SPAN_KEYS)
        self.ignored.update(unknown)
        label = str(_identifier(_required(known, "label"), "label")).strip()
        span = Span(_offset(known, "start"), _offset(known, "end"), label)
        check_span(span, text)
        if known.get("text", marked := text[span.start : span.end]) != marked:
            raise Refusal(
                Message(
                    "span_text_differs",
                    "The span %(start)s–%(end)s covers “%(marked)s”, not %(given)s. "
                    "Offsets count Unicode code points, and the end is excluded.",
                    start=span.start,
                    end=span.end,
                    marked=marked[:60],
                    given=_shown(known["text"]),
                )
            )
        return span

    def _with_meta(self, data: Any, keys: Sequence[str]) -> tuple[Object, Object]:
        known, unknown = _split_keys(data, keys)
        given = known.get("meta", {})
        if not isinstance(given, dict) or given.keys() & unknown.keys():
            given = {"meta": given}
        meta = {**given, **unknown}
        _check_meta(meta, MAX_NESTING)
        self.kept.update(unknown)
        return known, meta


def _parse(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        reason = f"{error.msg}: column {error.colno}".replace(" at: ", " at ")
    except (ValueError, RecursionError) as error:
        reason = str(error)
    raise Refusal(Message("broken_json", "This is not valid JSON: %(reason)s.", reason=reason))


def _split_keys(data: Any, keys: Sequence[str]) -> tuple[Object, Object]:
    """The format's own keys, in any letter case and without the null ones; and the rest."""
    if not isinstance(data, dict):
        raise Refusal(
            Message(
                "not_object",
                "Expected an object with keys such as %(keys)s, not %(value)s.",
                keys=", ".join(keys[:3]),
                value=_shown(data),
            )
        )
    known, unknown = {}, {}
    for key, value in data.items():
        name = key if key in keys else key.strip().lower()
        if name not in keys or (name != key and (name in data or name in known)):
            check_storable(key, "key")
            unknown[key] = value
        elif value is not None:
            known[name] = value
    return known, unknown


def _check_meta(value: Any, depth: int) -> None:
    if isinstance(value, str):
        check_storable(value, "meta")
    elif depth < 0 or (isinstance(value, float) and not math.isfinite(value)):
        raise _wrong_value("meta", value if depth >= 0 else "[[[…]]]")
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_meta(item, depth - 1)


def _check_one_each(annotations: Sequence[Annotation]) -> None:
    seen: set[str] = set()
    for annotation in annotations:
        if annotation.annotator in seen:
            raise Refusal(
                Message(
                    "annotator_twice",
                    "“%(annotator)s” has two answers to this document.",
                    annotator=annotation.annotator,
                )
            )
        seen.add(annotation.annotator)


def _shown(value: Any) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
    except RecursionError:
        return "[[[…]]]"
    return text if len(text) <= 60 else f"{text[:60]}…"


def _wrong_value(key: str, value: Any) -> Refusal:
    return Refusal(
        Message("wrong_value", "“%(key)s” cannot be %(value)s.", key=key, value=_shown(value))
    )


def _required(known: Object, key: str) -> Any:
    if key not in known:
        raise Refusal(Message("missing_key", "“%(key)s” is missing.", key=key))
    return known[key]


def _typed(known: Object, key: str, kind: type, default: Any) -> Any:
    value = known.get(key, default)
    if not isinstance(value, kind):
        raise _wrong_value(key, value)
    return value


def _list(known: Object, key: str) -> list[Any]:
    return _typed(known, key, list, [])


def _identifier(value: Any, key: str, *limit: int) -> str | int:
    if type(value) not in (str, int):
        raise _wrong_value(key, value)
    check_name(str(value), key, *limit)
    return value


def _choice(known: Object, key: str, choices: Sequence[str]) -> str | None:
    value = _typed(known, key, str, "").strip().lower()
    if value and value not in choices:
        raise Refusal(
            Message(
                "wrong_choice",
                "“%(key)s” is %(value)s, but must be one of: %(choices)s.",
                key=key,
                value=_shown(known[key]),
                choices=", ".join(choices),
            )
        )
    return value or None


def _number(known: Object, key: str, low: float = -math.inf) -> float:
    """Spreadsheets and data frames write 3 as 3.0 or "3"."""
    value = _required(known, key)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise _wrong_value(key, value) from None
    if isinstance(value, bool) or not math.isfinite(number) or number < low:
        raise _wrong_value(key, value)
    return number


def _offset(known: Object, key: str) -> int:
    number = _number(known, key)
    if not number.is_integer():
        raise _wrong_value(key, known[key])
    return int(number)


def _moment(value: Any) -> datetime:
    """ISO 8601. A time with no zone is UTC."""
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        raise Refusal(
            Message(
                "wrong_time",
                "“created” is %(value)s, but must be an ISO 8601 time: 2025-03-01T09:30:00Z.",
                value=_shown(value),
            )
        ) from None
