"""`noise` and `vectors`, which make a file from files."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest

from annotate.formats.registry import read_records
from annotate.messages import Refusal
from crowdspan.cli.dispatch import build_parser
from learning.ner.vectors import read_vectors
from learning.ner.vocabulary import count
from tests.samples import span, write_jsonl


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser = build_parser()
    record = {"text": "张三去北京大学开会", "spans": [span(0, 2, "PER"), span(3, 7, "ORG")]}
    write_jsonl(tmp_path / "clean.jsonl", [record] * 100)

    def command(line):
        arguments = parser.read(line.split())
        arguments.run(arguments)
        return capsys.readouterr().out

    return command


@pytest.mark.parametrize(
    ("flags", "errors"),
    [
        ("", [15, 15, 10, 10, 10]),
        ("--missing 0.2", [0, 0, 0, 40, 0]),
        ("--total 0.6 --type 0", [30, 30, 0, 20, 20]),
    ],
)
def test_noise_takes_the_papers_rates_or_those_given(run, flags, errors):
    report = json.loads(run(f"noise clean.jsonl -o out.jsonl.gz --json {flags}"))
    assert [row["errors"] for row in report["kinds"].values()] == errors
    written = read_records(Path("out.jsonl.gz"))
    assert sum(len(record.spans) for record in written) == 200 - errors[3] + errors[4]
    assert Path("out.jsonl.gz").read_bytes()[4:8] == bytes(4)  # gzip's time stamp


def test_vectors_are_keyed_for_training_and_put_like_tokens_together(run):
    rng, topics = random.Random(0), ["京沪津渝粤", "猫狗牛羊马"]
    texts = ["".join(rng.choices(topics[n % 2], k=20)) for n in range(400)]
    texts += ["Ｂｅｉｊｉｎｇ 2008 ¨ \ufeff", "BEIJING 1999 ¨ \ufeff"]
    Path("raw.txt").write_text("\n".join(texts), encoding="utf-8")
    line = "vectors raw.txt --width 8 --epochs 15 --json -o "
    assert json.loads(run(line + "a.vec"))["texts"] == len(texts)
    run(line + "b.vec")
    assert Path("a.vec").read_bytes() == Path("b.vec").read_bytes()

    found = read_vectors(Path("a.vec"), wanted=(), key=str)
    assert set(found.tokens) == {*"".join(topics), "beijing", "0000"}
    assert set(found.tokens) <= set(count(texts, unit="auto", encoder="features")[0])
    rows = found.values[[found.tokens.index(token) for token in "".join(topics)]]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    alike = rows @ rows.T
    assert min(alike[:5, :5].min(), alike[5:, 5:].min()) > alike[:5, 5:].max()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("noise clean.jsonl -o ./clean.jsonl", "output_is_input"),
        ("noise clean.jsonl -o -", "no_stdout"),
        ("vectors clean.jsonl -o -", "no_stdout"),
        ("noise clean.jsonl -o out.conll", "not_jsonl"),
        ("noise clean.jsonl -o out --total 30", "not_a_share"),
        ("noise clean.jsonl absent.jsonl -o out", "unreadable"),
        ("vectors clean.jsonl absent.txt -o out", "unreadable"),
        ("vectors clean.jsonl -o out --min-count 1000", "too_little_text"),
        ("vectors clean.jsonl -o absent/out", "unwritable"),
    ],
)
def test_a_refusal_writes_nothing(run, line, code):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(Refusal) as refused:
        run(line)
    assert refused.value.codes == [code]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_without_gensim_the_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models.word2vec", None)
    with pytest.raises(Refusal, match="“vectors” extra"):
        run("vectors clean.jsonl -o out")
