import json
from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from seqeval.metrics import f1_score
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from annotate.quality.agreement import agreement
from annotate.spans.records import Annotation, Record
from annotate.spans.span import Span
from tests.annotate.notation import LABELS, document
from tests.annotate.quality.crowds import crowd, tags

COEFFICIENTS = ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha")


def report(*records, unit="auto"):
    return agreement(records, unit=unit, labels=LABELS)


def close(value):
    return pytest.approx(value, abs=1e-9, rel=0)


def columns(records, only=None):
    """For each token that two annotators saw, each annotator's tag."""
    return [
        dict(zip((a.annotator for a in record.counted), column, strict=True))
        for record in records
        if len(record.counted) > 1
        for column in zip(*(tags(record, a, only) for a in record.counted), strict=True)
    ]


def oracle_kappas(tokens):
    kappas = {}
    for a, b in combinations(sorted({name for token in tokens for name in token}), 2):
        shared = [(token[a], token[b]) for token in tokens if a in token and b in token]
        if len({tag for pair in shared for tag in pair}) > 1:
            kappas[a, b] = cohen_kappa_score(*zip(*shared, strict=True))
    return kappas


def oracle_alpha(tokens):
    names = sorted({tag for token in tokens for tag in token.values()})
    counts = [[list(token.values()).count(name) for name in names] for token in tokens]
    return krippendorff.alpha(value_counts=np.array(counts), level_of_measurement="nominal")


def oracle_f1s(records, only=None):
    shared = defaultdict(list)
    for record in records:
        for a, b in combinations(sorted(record.counted, key=lambda x: x.annotator), 2):
            shared[a.annotator, b.annotator].append((tags(record, a, only), tags(record, b, only)))
    return {
        pair: f1_score([a for a, _ in rows], [b for _, b in rows], zero_division=0)
        for pair, rows in shared.items()
        if any(tag != "O" for a, b in rows for tag in a + b)
    }


def check(figures, tokens):
    assert figures["cohen_kappa"] == close(np.mean([*oracle_kappas(tokens).values()]))
    assert figures["krippendorff_alpha"] == close(oracle_alpha(tokens))


def marked(tokens):
    return [token for token in tokens if set(token.values()) != {"O"}]


@pytest.mark.parametrize(("seed", "documents"), [(0, 40), (1, 40), (2, 5)])
def test_overall_and_pairs_equal_the_oracles(seed, documents):
    records = crowd(seed, documents=documents)
    found, tokens, f1s = report(*records), columns(records), oracle_f1s(records)
    check(found, tokens)
    check(found["without_outside"], marked(tokens))
    assert found["span_f1"] == close(np.mean([*f1s.values()]))
    assert found["tokens"] == len(tokens)
    assert found["reason"] is None
    for key, expected in ("cohen_kappa", oracle_kappas(tokens)), ("span_f1", f1s):
        pairs = {tuple(p["annotators"]): p[key] for p in found["pairs"] if p[key] is not None}
        assert pairs == close(expected)


def test_each_label_equals_the_oracles_with_other_labels_left_out():
    records = crowd(3)
    rows = report(*records)["labels"]
    assert [row["label"] for row in rows] == list(LABELS)
    for row in rows:
        tokens = columns(records, row["label"])
        check(row, tokens)
        assert row["span_f1"] == close(np.mean([*oracle_f1s(records, row["label"]).values()]))
        assert row["spans"] == sum(tag[0] == "B" for token in tokens for tag in token.values())


@pytest.mark.parametrize("raters", [2, 4])
def test_fleiss_equals_statsmodels_with_a_constant_number_of_raters(raters):
    records = crowd(4, overlap=(raters, raters))
    found = report(*records)
    for figures, tokens in [
        (found, columns(records)),
        (found["without_outside"], marked(columns(records))),
        (found["labels"][1], columns(records, "LOC")),
    ]:
        table, _ = aggregate_raters([list(token.values()) for token in tokens])
        assert figures["fleiss_kappa"] == close(fleiss_kappa(table))


def test_fleiss_with_a_varying_number_of_raters():
    found = report(document(a="[京|LOC]", b="[京|LOC]", c="京"), document(a="的", b="的"))
    # Observed (1/3 + 1) / 2; B has a third of the weight and O two thirds, so chance is 5/9.
    assert found["fleiss_kappa"] == close((2 / 3 - 5 / 9) / (1 - 5 / 9))


@pytest.mark.parametrize("records", [[], [document(a="[京|LOC]好"), document(b="[沪|LOC]好")]])
def test_no_shared_text_is_undefined(records):
    found = report(*records)
    assert [found[key] for key in (*COEFFICIENTS, "span_f1")] == [None] * 4
    assert found["reason"]["code"] == "no_shared_text"
    assert (found["pairs"], found["documents"]) == ([], 0)


@pytest.mark.parametrize(("text", "span_f1"), [("你好", None), ("[京|LOC]", 1)])
def test_one_tag_throughout_is_undefined(text, span_f1):
    found = report(document(a=text, b=text))
    assert [found[key] for key in COEFFICIENTS] == [None] * 3
    assert found["span_f1"] == span_f1
    assert found["reason"]["code"] == found["pairs"][0]["reason"]["code"] == "one_tag"
    json.dumps(found, allow_nan=False)


def test_an_undefined_pair_is_left_out_of_the_mean():
    found = report(document(a="[京|LOC]好", b="[京|LOC]好"), document(a="你好", c="你好"))
    assert [pair["cohen_kappa"] for pair in found["pairs"]] == [1, None]
    assert (found["cohen_kappa"], found["span_f1"], found["reason"]) == (1, 1, None)


@pytest.mark.parametrize("status", ["skipped", "flagged", "surplus"])
def test_only_submitted_answers_count(status):
    record = document(a="[京|LOC]好", b="[京|LOC]好")
    found = report(replace(record, annotations=(*record.annotations, Annotation("c", (), status))))
    assert (found["answers"], found["annotators"], found["cohen_kappa"]) == (2, 2, 1)


def test_kappa_widens_a_cut_token_but_span_f1_does_not():
    found = report(document(a="[Oslo|LOC]'s port", b="[Oslo's|LOC] port"), unit="space")
    assert (found["widened"], found["cohen_kappa"], found["span_f1"]) == (1, 1, 0)


def test_kappa_flattens_nested_spans_but_span_f1_does_not():
    outer, inner = Span(0, 4, "ORG"), Span(0, 2, "LOC")
    answers = Annotation("a", (inner, outer)), Annotation("b", (outer,))
    found = report(Record("北京大学好", 1, answers))
    assert (found["flattened"], found["cohen_kappa"], found["span_f1"]) == (1, 1, close(2 / 3))
