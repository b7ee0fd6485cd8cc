import pytest
from seqeval.metrics import f1_score, precision_score, recall_score

from annotate.spans.scores import score
from annotate.spans.span import Span
from tests.annotate.quality.crowds import crowd, tags


def test_scores_equal_seqevals():
    records = crowd(0, overlap=(2, 2))
    found = score(*([record.annotations[side].spans for record in records] for side in (0, 1)))
    rows = [[tags(record, record.annotations[side]) for record in records] for side in (0, 1)]
    assert found.to_json() == pytest.approx(
        {"precision": precision_score(*rows), "recall": recall_score(*rows), "f1": f1_score(*rows)}
    )


def test_a_ratio_of_nothing_is_undefined():
    assert score([[]], [[]]).to_json() == {"precision": None, "recall": None, "f1": None}
    assert score([[Span(0, 1, "A")]], [[]]).to_json() == {"precision": None, "recall": 0, "f1": 0}


def test_both_sides_must_have_the_same_number_of_texts():
    with pytest.raises(ValueError, match="shorter"):
        score([[], []], [[]])
