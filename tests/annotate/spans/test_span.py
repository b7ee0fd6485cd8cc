from itertools import combinations
from random import Random

import pytest

from annotate.spans.span import Span, flatten, has_overlap, in_order
from tests.annotate.notation import LABELS


def test_the_same_span_twice_is_one():
    first, second = Span(0, 2, "LOC"), Span(2, 4, "LOC")
    assert in_order([second, first, second]) == (first, second)
    assert flatten([second, first, second], LABELS) == (first, second)
    assert not has_overlap([second, first, second])


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (Span(1, 5, "ORG"), Span(0, 2, "PER")),
        (Span(0, 2, "ORG"), Span(1, 3, "PER")),
        (Span(0, 2, "PER"), Span(0, 2, "LOC")),
    ],
    ids=["longest", "earliest", "first label"],
)
def test_flattening_keeps(winner, loser):
    assert flatten([winner, loser], LABELS) == flatten([loser, winner], LABELS) == (winner,)


def test_flattening_drops_a_span_only_for_one_that_it_keeps():
    rng = Random(0)
    for _ in range(300):
        starts = rng.choices(range(12), k=rng.randrange(5))
        spans = {Span(start, start + rng.randint(1, 4), rng.choice(LABELS)) for start in starts}
        assert has_overlap(spans) == any(a.overlaps(b) for a, b in combinations(spans, 2))
        flat = flatten(spans, LABELS)
        assert set(flat) <= spans
        assert not has_overlap(flat)
        assert all(any(map(span.overlaps, flat)) for span in spans)
