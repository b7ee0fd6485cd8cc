import json
from dataclasses import replace

import pytest

from annotate.spans.span import Scored, Span
from learning.ner.choices import Judge, average, lean, lean_by_label, weights_of
from learning.ner.drawing import DRAWS, drawn, sample
from learning.ner.forecast import Machine, forecast
from learning.ner.marks import Marks
from learning.ner.model import Model
from learning.ner.options import Inventory, Options
from learning.ner.plan import Labelled, make_plan
from learning.ner.texts import References
from tests.learning.ner.corpus import LABELS, codes, crowd, curated, run
from tests.learning.ner.test_recovery import stopping_after
from tests.learning.ner.test_training import DEVICES, weights

DEV = curated("dev", 20)
# Nobody marked a person in these, and the clean split names only some.
PLACES = [
    replace(r, spans=tuple(span for span in r.spans if span.label == "LOC"))
    for r in curated("noisy", 40)
]
BOTH = PLACES + curated("clean", 35) + DEV


def plan(records):
    return make_plan(records, Options(), unit="auto", labels=LABELS)


@pytest.mark.parametrize("device", DEVICES)
def test_it_does_what_it_said_and_resumes_to_the_same_model(tmp_path, monkeypatch, device):
    monkeypatch.setattr("learning.ner.checkpoints.REST", 0)
    monkeypatch.setattr("learning.ner.recipe.TEACHERS", 2)
    events, served, options = [], {}, {"method": "auto", "epochs": 1, "device": device}
    listeners = {"on_progress": events.append, "on_scored": lambda _, found: served.update(found)}
    result = run(BOTH, out=tmp_path / "whole", **listeners, **options)

    said = forecast(Options(**options), Inventory(trusted=35, untrusted=40), Machine()).steps
    assert result["plan"] == [step.to_json() for step in said[:-1]]
    assert [stage["name"] for stage in result["stages"]] == (
        ["tagger", "tuning", "draft-1", "draft-2", "teacher-1", "teacher-2", "student", "retuning"]
    )
    (chosen,) = [n["params"] for n in result["notices"] if n["code"] == "auto_relabelled"]
    assert result["dev"]["f1"] >= max(chosen.values()) - 0.0005 > 0.8
    done = [event["done"] for event in events]
    assert (done[-1], done) == (1, sorted(done))
    json.dumps([result, events], allow_nan=False)
    (again,) = Model.load(tmp_path / "whole").predict([DEV[0].text])
    assert served[DEV[0].text].confidences == pytest.approx(again.confidences, abs=1e-4)

    options["checkpoints"] = tmp_path / "kept"
    with pytest.raises(InterruptedError):
        run(BOTH, on_progress=stopping_after("teacher-1", 1), **options)
    assert "resumed" in codes(run(BOTH, out=tmp_path / "resumed", **options))
    assert device == "cuda" or weights(tmp_path / "resumed") == weights(tmp_path / "whole")


def test_a_large_project_is_crossfitted_first(monkeypatch):
    for name in ("recipe", "folds"):
        monkeypatch.setattr(f"learning.ner.{name}.LARGE", 100)
    monkeypatch.setattr("learning.ner.batches.MIN_STEPS", 1)
    events = []
    result = run(BOTH, method="auto", epochs=1, on_progress=events.append)
    assert list(dict.fromkeys(e["stage"] for e in events)) == ["crossfit", "tagger", "tuning"]
    assert result["plan"][0]["code"] == "auto_crossfit"


@pytest.mark.parametrize(
    ("records", "on"),
    [
        (crowd(6), ["untrusted"]),
        (curated("clean", 3), ["trusted"]),
        (curated("crowd", 8) + curated("clean", 1), ["untrusted", "trusted"]),
        (
            curated("clean", 5) + [replace(r, split="noisy") for r in curated("clean", 5)],
            ["trusted"],
        ),
    ],
)
def test_a_few_texts_with_no_dev_split_train(records, on, monkeypatch):
    monkeypatch.setattr("learning.ner.batches.MIN_STEPS", 1)
    result = run(records, method="auto", epochs=1)
    assert (result["on"], codes(result)[0]) == (on, "held_out")


def test_a_crowd_with_nothing_reviewed_has_teachers_too(monkeypatch):
    monkeypatch.setattr("learning.ner.recipe.MIN_TAUGHT", 20)
    monkeypatch.setattr("learning.ner.batches.MIN_STEPS", 1)
    stages = [stage["name"] for stage in run(crowd(20) + DEV, method="auto", epochs=1)["stages"]]
    assert stages == ["tagger", "draft-1", "draft-2", "draft-3", "student"]


def test_a_reviewed_document_is_learnt_as_reviewed_and_not_from_its_answers():
    first, *rest = crowd(10)
    made = plan([replace(first, spans=(), trusted=True), *rest, *DEV])
    assert made.train["trusted"] == [Labelled(first.text, ())]
    assert [item.text for item in made.train["untrusted"]] == [r.text for r in rest]


def test_what_is_held_out_reaches_no_consensus_even_through_predictions():
    records = [replace(record, predicted=()) for record in crowd(30)]
    assert all(record.predicted == () for record in plan(records + DEV).records)
    for made in (plan(records), plan([*records, *DEV, replace(DEV[0], predicted=())])):
        assert {record.predicted for record in made.records} == {None}
        assert {item.text for item in made.dev}.isdisjoint(r.text for r in made.records)


def test_a_span_is_in_its_chances_share_of_the_draws_and_rivals_never_meet():
    chances = {Span(0, 2, "A"): 0.5, Span(1, 3, "A"): 0.375, Span(4, 5, "B"): 1, Span(6, 7, "B"): 0}
    sure = Labelled("sure", (Span(0, 1, "A"),))
    draws = drawn([Labelled("text", ()), sure], {"text": [Scored(*c) for c in chances.items()]})
    assert draws[DRAWS:] == [sure] * DRAWS
    assert {s: sum(s in d.spans for d in draws) / DRAWS for s in chances} == chances
    assert not any({Span(0, 2, "A"), Span(1, 3, "A")} <= set(draw.spans) for draw in draws)


def test_a_sample_takes_the_trusted_texts_and_then_those_with_new_mentions():
    trusted = [Labelled("北京好", (Span(0, 2, "A"),)), Labelled("很很好", ())]
    stale = [Labelled(f"北京{word}", (Span(0, 2, "A"),)) for word in "大小冷热"]
    fresh = [Labelled(f"{name}好", (Span(0, 2, "A"),)) for name in ("上海", "天津")]
    kept = sample(trusted, stale + fresh, tokens=12, unit="auto", seed=1)
    assert list(map(set, kept)) == [set(trusted), set(fresh)]
    assert sample(trusted, fresh, tokens=2, unit="auto", seed=1) == (trusted[:1], [])


def test_dev_undoes_a_bad_tuning_and_a_reluctance_to_mark(trained):
    model = Model.load(trained)
    texts, tagger = model.vocabulary.encode([record.text for record in DEV]), model.network
    marks = Marks.of([record.spans for record in DEV], texts.origins[:-1], LABELS)
    judge, good = Judge(tagger, References(texts, marks)), weights_of(tagger)
    assert (judge.f1(tagger), lean(tagger, judge)) == (1, 0)

    tagger.output.bias.data[0] += 1000
    assert (average(tagger, good, judge), judge.f1(tagger)) == (0, 1)
    while (before := judge.f1(tagger)) > 0.6:
        tagger.output.bias.data[0] += 0.5
    assert lean(tagger, judge) > 0
    assert judge.f1(tagger) > before


@pytest.mark.parametrize("label", LABELS)
def test_dev_takes_back_a_label_that_is_overused(trained, monkeypatch, label):
    model = Model.load(trained)
    texts, tagger = model.vocabulary.encode([record.text for record in DEV]), model.network
    marks = Marks.of([record.spans for record in DEV], texts.origins[:-1], LABELS)
    judge = Judge(tagger, References(texts, marks))
    own = [tag for tag, name in enumerate(tagger.scheme.names) if name.endswith(label)]
    while (before := judge.f1(tagger)) > 0.7:
        tagger.output.bias.data[own] += 0.5
    assert (lean_by_label(tagger, judge), judge.f1(tagger)) == ({}, before)  # dev is too small
    monkeypatch.setattr("learning.ner.choices.MIN_SPANS", 5)
    assert lean_by_label(tagger, judge)[label] < 0
    assert judge.f1(tagger) > before


def test_a_forecast_follows_the_project_and_the_machine():
    def told(inventory, machine, **options):
        made = forecast(Options(**options), inventory, machine)
        assert all("%(" not in step.render() for step in made.steps)
        return {step.code.removeprefix("auto_") for step in made.steps}, made.seconds

    large = Inventory(trusted=4000, untrusted=40_000, dev=1000, length=50)
    assert told(Inventory(trusted=50), Machine())[0] == {"train", "choose", "seconds"}
    assert "pool" in told(Inventory(answers=90, untrusted=30), Machine())[0]
    assert "crossfit" in told(large, Machine())[0]
    assert "crossfit" not in told(replace(large, predicted=44_000), Machine())[0]
    slow, quick = (told(large, Machine(cuda=cuda), encoder="a/b") for cuda in (False, True))
    assert slow[0] ^ quick[0] == {"sample", "read", "train", "train_encoder"}
    assert "read" in slow[0]
    assert told(large, Machine(cuda=True), encoder="a/b", device="cpu") == slow
    assert told(large, Machine(cores=2))[1] < told(large, Machine())[1] < slow[1] < 7200
