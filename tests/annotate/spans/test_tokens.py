from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.spans.span import Span
from annotate.spans.tokens import UNITS, to_characters, to_tokens, tokenize
from tests.annotate.notation import LABELS

FAMILY = "👩\u200d👩\u200d👧"


@pytest.mark.parametrize(
    ("unit", "text", "expected"),
    [
        ("auto", "𠮷野家在北京。", ["𠮷", "野", "家", "在", "北", "京", "。"]),
        ("auto", "买iPhone15了", ["买", "iPhone15", "了"]),
        ("auto", "Oslo's port...", ["Oslo", "'", "s", "port", ".", ".", "."]),
        ("auto", "你好\r\n张\u3000三", ["你", "好", "张", "三"]),
        ("auto", "東京タワー 서울", ["東", "京", "タ", "ワ", "ー", "서", "울"]),
        ("auto", f"{FAMILY}到👍🏽🇨🇳🇫🇷", [FAMILY, "到", "👍🏽", "🇨🇳", "🇫🇷"]),
        ("auto", "cafe\u0301 दिल्ली مَكَّة", ["cafe\u0301", "दिल्ली", "مَكَّة"]),
        ("auto", "葛\U000e0100城", ["葛\U000e0100", "城"]),
        ("auto", "\U00011013\U00011038\U00011013", ["\U00011013\U00011038\U00011013"]),
        ("char", "a 𠮷\n", ["a", " ", "𠮷", "\n"]),
        ("space", " Oslo's\tport,\u3000北京 ", ["Oslo's", "port,", "北京"]),
    ],
)
def test_tokens(unit, text, expected):
    assert [text[start:end] for start, end in tokenize(text, unit)] == expected


@pytest.mark.parametrize("unit", UNITS)
@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters() | st.sampled_from("北a \u200d\u0301👩🇨")))
def test_tokens_are_in_order_and_lose_only_white_space(unit, text):
    tokens = tokenize(text, unit)
    assert all(start < end for start, end in tokens)
    assert all(left[1] <= right[0] for left, right in pairwise(tokens))
    kept = "".join(text[start:end] for start, end in tokens)
    assert kept == (text if unit == "char" else "".join(text.split()))


@pytest.mark.parametrize(
    ("bounds", "expected", "widened", "dropped"),
    [
        ([(3, 11)], [(1, 3)], 0, 0),
        ([(2, 12)], [(1, 3)], 0, 0),
        ([(4, 9)], [(1, 3)], 1, 0),
        ([(2, 3)], [], 0, 1),
        ([(3, 6), (3, 11)], [(1, 3)], 0, 1),
        ([(7, 9), (9, 11)], [(2, 3)], 2, 1),
        ([(12, 15), (0, 2)], [(0, 1), (3, 4)], 0, 0),
    ],
    ids=["exact", "padded", "cut", "blank", "nested", "two in a token", "unordered"],
)
def test_alignment(bounds, expected, widened, dropped):
    tokens = tokenize("in New York now", "space")
    aligned = to_tokens((Span(*pair, "LOC") for pair in bounds), tokens, LABELS)
    assert aligned == (tuple(Span(*pair, "LOC") for pair in expected), widened, dropped)


def test_spans_on_token_boundaries_come_back_unchanged():
    tokens = tokenize(f"{FAMILY} 到了上海 and New York", "auto")
    spans = Span(8, 10, "LOC"), Span(15, 23, "LOC")
    measured = to_tokens(spans, tokens, LABELS).spans
    assert measured == ((3, 5, "LOC"), (6, 8, "LOC"))
    assert to_characters(measured, tokens) == spans
