from dataclasses import replace

import pytest
from seqeval.metrics import f1_score

from annotate.quality.workers import workers
from annotate.spans.records import Annotation, Record
from annotate.spans.span import Span
from tests.annotate.notation import LABELS, document
from tests.annotate.quality.crowds import crowd, tags


def rows(*records):
    found = workers(records, unit="auto", labels=LABELS)["workers"]
    return {row["annotator"]: row for row in found}


def test_reliability_is_seqevals_f1_against_the_other_annotators():
    records = crowd(0)
    found = rows(*records)
    assert len(found) == 6
    for name, row in found.items():
        pairs = [
            (tags(record, other), tags(record, own))
            for record in records
            for own in record.counted
            for other in record.counted
            if own.annotator == name != other.annotator
        ]
        expected = f1_score([other for other, _ in pairs], [own for _, own in pairs])
        assert row["reliability"] == pytest.approx(expected, abs=1e-9)


def test_most_reliable_first_and_the_uncompared_last():
    found = rows(document(a="[沪|LOC]"), document(b="京好", d="[京|LOC]好", c="[京|LOC]好"))
    assert [(name, row["reliability"], row["compared"]) for name, row in found.items()] == [
        ("c", 2 / 3, 1),
        ("d", 2 / 3, 1),
        ("b", 0, 1),
        ("a", None, 0),
    ]


def test_counts_and_speed_rest_on_counted_answers():
    spans = Span(0, 1, "LOC"), Span(1, 2, "LOC")
    answers = [
        Annotation("a", spans, seconds=2),
        Annotation("a", (), seconds=0),
        Annotation("a", spans, seconds=30),
        Annotation("a", spans),
        Annotation("a", (), "skipped", seconds=99),
        Annotation("b", spans, "surplus"),
    ]
    (row,) = rows(*(replace(Record("中美"), annotations=(answer,)) for answer in answers)).values()
    assert (row["answers"], row["spans"], row["empty"], row["median_seconds"]) == (4, 6, 0.25, 2)


@pytest.mark.parametrize(
    ("split", "expected"), [("clean", 2 / 3), ("noisy", None), ("dev", None), ("test", None)]
)
def test_trusted_f1_uses_trusted_labels_outside_dev_and_test(split, expected):
    found = rows(document("[中|LOC][美|LOC]", split=split, a="[中|LOC]美"))
    assert found["a"]["trusted_f1"] == expected
