import gzip

import pytest

from annotate.messages import Refusal
from learning.ner import vectors
from learning.ner.vectors import check_vectors, read_vectors

PLAIN = "北 1 2 3\n京 -0.5 1e-1 0\n"


def read(tmp_path, data, wanted=(), key=str):
    path = tmp_path / "words.vec"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    check_vectors(path)
    return read_vectors(path, wanted=wanted, key=key)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        "2 3\n" + PLAIN,
        PLAIN.replace(" ", "\t"),
        PLAIN.replace("\n", " \n\n"),
        "\ufeff2 3\r\n" + PLAIN.replace("\n", "\r\n"),
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
    ids=["plain", "header", "tabs", "trailing", "bom-crlf", "gzip"],
)
def test_variants_read_alike(tmp_path, data):
    found = read(tmp_path, data)
    assert found.tokens == ["北", "京"]
    assert found.values.ravel().tolist() == pytest.approx([1, 2, 3, -0.5, 0.1, 0])


def test_a_token_may_be_a_number_white_space_or_a_phrase(tmp_path):
    found = read(tmp_path, "7 1 2\n\u3000 1 2\n  1 2\nNew York 1 2\n")
    assert found.tokens == ["7", "\u3000", " ", "New York"]


def test_past_the_limit_only_wanted_tokens_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "MAX_UNSEEN", 1)
    found = read(tmp_path, "A 1\na 2\nb 3\nC 4\n", wanted={"a", "c"}, key=str.lower)
    assert (found.tokens, found.values.tolist()) == (["a", "c"], [[1], [4]])


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        (PLAIN + "海 1 2\n", "vector_width", 3),
        (PLAIN + "海 1 2 3 4\n", "vector_width", 3),
        ("2 4\n" + PLAIN, "vector_width", 2),
        (PLAIN + "海 1 x 3\n", "not_vectors", 3),
        (PLAIN + "海 1 nan 3\n", "not_vectors", 3),
        ('{"text":"北京"}\n', "not_vectors", 1),
        (b"1 2\nword \x00\x00\x80\xbf\x00\x00\x80?", "not_vectors", 2),
        ("0 3\n", "no_vectors", None),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "unreadable", None),
    ],
)
def test_a_fault_names_file_and_line(tmp_path, data, code, line):
    with pytest.raises(Refusal) as caught:
        read(tmp_path, data)
    (message,) = caught.value.messages
    assert (message.code, message.params["line"]) == (code, line)
    assert "words.vec" in message.render()
