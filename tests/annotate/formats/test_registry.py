import pytest

from annotate.formats.registry import detect, read_records
from annotate.formats.source import open_source
from annotate.messages import Refusal

LINE = '{"text":"hello"}'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.JSONL.gz", "broken", "jsonl"),
        ("a.txt", LINE, "jsonl"),
        ("a.dump", LINE, "jsonl"),
        ("a.txt", "hello", "text"),
        ("a", "hello", "text"),
    ],
)
def test_detection(write, name, content, expected):
    assert detect(open_source(write(content, name))) == expected


def test_a_named_format_wins(write):
    assert read_records(write(LINE), format="text")[0].text == LINE


def test_an_unrecognised_file_is_refused(write, faults):
    assert faults(write("a,b\n1,2\n", "a.xyz")) == [("unknown_format", None)]


def test_an_unknown_format_name_is_refused_with_the_choices(write):
    with pytest.raises(Refusal, match="jsonl, text"):
        read_records(write(LINE), format="scroll")
