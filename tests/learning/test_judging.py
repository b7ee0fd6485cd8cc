"""Judging, comparing, succeeding and downloading models that were really trained."""

import json
import shutil
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from django.utils.html import escape

from annotate import curation
from annotate.label_changes import merge_label
from annotate.spans.span import Span
from crowdspan.cli.dispatch import dispatch
from crowdspan.jobs import queue
from learning.checkpoints import Mirror
from learning.curve_job import Drawing, draw_curve
from learning.downloads import three_lines
from learning.versions import activate_model, find_model
from tests.jobs import claim_next
from tests.samples import learnable, span, strict_f1, write_jsonl

BASE = "/api/v1/projects/news"
PAGES = "/projects/news"
TEST = [record for record in learnable() if record["split"] == "test"]


@pytest.fixture
def get(api, manager):
    client = api(manager)
    return lambda route, **query: client.get(f"{BASE}/{route}/", query).json()


@pytest.fixture
def command(capsys):
    def run(line, status=0):
        assert dispatch(line.split()) == status
        out, errors = capsys.readouterr()
        return json.loads(out) if "--json" in line and not status else out + errors * bool(status)

    return run


def codes(reply, key="notices"):
    return [notice["code"] for notice in reply[key]]


def spoilt(records):
    """A model learns from these that nobody is a person."""
    return [{**r, "spans": r["spans"][1:]} if r["split"] == "clean" else r for r in records]


def test_every_surface_gives_the_runs_own_scores(load, trained, get, pages, command):
    load(*learnable())
    run = trained()
    judged = get("models/1/judgement", split="test")
    assert (judged["f1"], judged["documents"], codes(judged)) == (run["test"]["f1"], 11, [])
    assert judged["interval"][0] < judged["f1"] <= judged["interval"][1]
    assert judged["mentions"]["unseen"]["support"] == 1  # 的, which no model finds
    (error,) = get("models/1/errors", split="test", label="ORG")["results"]
    assert (error["document"], error["expected"]) == ("odd", span(0, 1, "ORG"))

    assert codes(get("models/1/errors", label="org"), "errors") == ["unknown_label"]

    printed = command("judge news --split test --json")
    assert error in printed.pop("errors")
    assert printed == judged
    assert "[的|ORG]" in command("judge news --split test")
    page = pages.get(f"{PAGES}/models/1/", {"split": "test", "label": "ORG"}).text
    assert f"{judged['f1']:.3f}" in page
    assert escape(three_lines("news-1.zip")) in page


def test_a_model_is_never_scored_on_a_text_that_it_met(project, load, trained, get, post):
    records = learnable()
    load(*records)
    trained()
    fresh = {"id": "new", "text": "的了的", "split": "test", "spans": [span(0, 1, "ORG")]}
    dev = next(record for record in records if record["split"] == "dev")
    copies = [{**r, "id": f"copy{n}", "split": "test"} for n, r in enumerate([records[0], dev])]
    load(fresh, *copies)
    judged = get("models/1/judgement", split="test")
    assert (judged["documents"], codes(judged)) == (12, ["met_before", "split_changed"])
    found = post(f"{BASE}/predict/", texts=[r["text"] for r in [*TEST, fresh]]).json()
    assert judged["f1"] == pytest.approx(strict_f1([*TEST, fresh], found["predictions"]))

    first = get("models/1/errors", split="test", label="ORG", limit=1)
    rest = get("models/1/errors", split="test", label="ORG", limit=1, cursor=cursor(first))
    assert {page["results"][0]["document"] for page in (first, rest)} == {"odd", "new"}
    assert rest["next"] is None

    project.documents.filter(split="test").exclude(key__startswith="copy").update(split="noisy")
    assert codes(get("models/1/judgement", split="test"), "errors") == ["all_met_before"]


def cursor(page):
    return parse_qs(urlsplit(page["next"]).query)["cursor"][0]


def test_a_worse_model_does_not_replace_the_active_one(project, load, trained, get, pages, command):
    load(*spoilt(learnable()))
    assert trained(activate=False)["active"] is False
    assert trained()["activation"]["code"] == "first_active"
    project.labels.filter(name="LOC").update(name="地名")
    worse = trained(on="clean")
    assert (worse["active"], worse["activation"]["code"]) == (False, "worse")
    assert escape(worse["activation"]["detail"]) in pages.get(f"{PAGES}/runs/{worse['id']}/").text

    compared = get("models/3/comparison", against=2)
    told = worse["activation"]["params"]
    assert [told["f1"], told["other_f1"]] == [f"{compared[k]:.3f}" for k in ("f1", "other_f1")]
    assert compared["labels"]["地名"]["other_f1"] > 0.5
    assert (compared["verdict"]["code"], compared["verdict"]["params"]["ahead"]) == (
        "better_model",
        2,
    )
    assert compared["worse"] == len(compared["texts"]) == 10
    assert command("judge news --model 3 --against 2 --json")["p_value"] == compared["p_value"]
    assert compared["verdict"]["detail"] in command("judge news --model 3 --against 2")
    assert compared["verdict"]["detail"] in pages.get(f"{PAGES}/models/3/?against=2").text
    assert get("models/1/comparison", against=2)["verdict"]["code"] == "models_alike"

    assert trained(on="clean", activate=True)["active"] is True
    assert trained()["activation"]["code"] == "no_worse"


def test_the_active_model_is_scored_again_on_the_new_dev(project, load, trained, manager):
    """Its old score is the higher, but dev now agrees with the new model."""
    load(*spoilt(learnable()))
    first = trained()
    for document in project.documents.filter(split="dev"):
        at = document.text.index("去了") + 2
        curation.review(document=document, user=manager, spans=[Span(at, at + 2, "LOC")])
    load({"id": "new", "text": "的了的", "split": "dev", "spans": [span(0, 1, "ORG")]})
    second = trained(on="clean", epochs=4)
    assert second["dev"]["f1"] < first["dev"]["f1"]
    assert (second["active"], second["activation"]["params"]["documents"]) == (True, 11)


def test_no_model_takes_over_without_a_fair_comparison(project, load, trained, get, monkeypatch):
    load(*(record for record in learnable() if record["split"] == "noisy"))
    first = trained(epochs=1)
    judged = get("models/1/judgement")
    assert (judged["f1"], codes(judged)) == (first["dev"]["f1"], ["judged_on_held_out"])
    assert codes(get("models/1/judgement", split="test"), "errors") == ["empty_split"]
    project.documents.filter(key__in=[f"s{n}" for n in range(8)]).update(split="dev")
    assert trained(epochs=1)["activation"]["code"] == "too_few_fair"

    load(*(record for record in learnable() if record["split"] == "dev"))
    project.documents.filter(key__in=[f"s{n}" for n in range(8)]).update(split="noisy")
    shutil.rmtree(find_model(project, 1).folder)
    assert trained(epochs=1)["activation"]["code"] == "rival_unusable"
    assert codes(get("models/1/download"), "errors") == ["model_lost"]

    # After the last comparison, and before the model is stored.
    monkeypatch.setattr(Mirror, "discard", lambda _: activate_model(model=find_model(project, 2)))
    assert trained(epochs=1)["activation"]["code"] == "active_changed"
    assert find_model(project).version == 2


@pytest.mark.once
def test_the_three_lines_work_without_django(
    project, load, trained, post, pages, command, tmp_path
):
    load(*learnable())
    trained(epochs=3)
    labels = {label.name: label for label in project.labels.all()}
    merge_label(label=labels["PER"], into=labels["LOC"])
    project.labels.filter(name="LOC").update(name="名称")
    response = pages.get(f"{PAGES}/models/1/download/")
    assert response["Content-Disposition"] == 'attachment; filename="news-1.zip"'
    (tmp_path / "news-1.zip").write_bytes(archive := b"".join(response.streaming_content))
    assert command(f"download news -o {tmp_path}/same.zip --json")["bytes"] == len(archive)
    assert "only to a file" in command("download news -o -", status=1)

    texts = [record["text"] for record in TEST]
    script = f"import sys; sys.modules['django'] = None\n{three_lines('news-1.zip')}\n"
    script += f"import json; print(json.dumps([p.spans for p in model.predict({texts!a})]))"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    served = post(f"{BASE}/predict/", texts=texts).json()["predictions"]
    assert [s["label"] for s in served[0]["spans"]] == ["名称", "名称"]
    assert json.loads(done.stdout.splitlines()[-1]) == [
        [[s["start"], s["end"], s["label"]] for s in one["spans"]] for one in served
    ]


def test_predict_prints_all_of_a_file_or_nothing(load, trained, command, tmp_path, monkeypatch):
    load(*learnable())
    run = trained()
    monkeypatch.setattr("crowdspan.cli.predicting.STEP", 100)
    path = write_jsonl(tmp_path / "in.jsonl", TEST)
    found = [json.loads(line) for line in command(f"predict news {path}").splitlines()]
    assert [record["id"] for record in found] == [record["id"] for record in TEST]
    assert strict_f1(TEST, found) == pytest.approx(run["test"]["f1"])
    assert command(f"predict news {path} --json") == {"model": 1, "predictions": found}
    refused = command(f"predict news {write_jsonl(path, [*TEST, '{'])}", status=1)
    assert "line 12" in refused
    assert "spans" not in refused


def test_a_learning_curve(load, post, get, pages, tmp_path):
    records = learnable()
    load(*records[:9])
    assert codes(post(f"{BASE}/curve/").json(), "errors") == ["too_few_for_curve"]
    rare = [{"text": f"{name}来", "spans": [span(0, 1, "ORG")]} for name in "甲乙丙丁戊己庚辛"]
    load(*records[9:], *rare, *({**r, "text": r["text"] + "了", "split": "dev"} for r in rare))
    assert post(f"{BASE}/curve/", repeats=2, epochs=1).status_code == 202
    assert codes(post(f"{BASE}/curve/").json(), "errors") == ["curve_under_way"]
    draw_curve(claim_next(), tmp_path)
    curve = get("curve")
    assert (curve["status"], curve["dev_documents"], curve["progress"]["runs"]) == (
        "succeeded",
        18,
        12,
    )
    labels, review = (curve[series]["points"] for series in ("labels", "review"))
    assert [point["texts"] for point in labels + review] == [6, 12, 24, 48, 0, 5, 10]
    assert labels[0]["f1"] < labels[-1]["f1"] == review[-1]["f1"]
    assert curve["labels"]["gain"] == pytest.approx(labels[-1]["f1"] - labels[-2]["f1"])
    assert escape(curve["review"]["advice"]["detail"]) in pages.get(f"{PAGES}/curve/").text
    assert get("models")["results"] == []


def test_a_curve_goes_on_from_its_last_run(load, post, get, pages, command, tmp_path, monkeypatch):
    """With a stand-in for training, whose counts tell which run they are of."""
    trained = []

    def train(self, records, seed, place, span):
        trained.append(place["run"])
        if len(trained) == 3:
            self.attempt.give_back()  # as when the server stops
        elif len(trained) in (6, 8):
            post(f"{BASE}/curve/cancel/")
        return np.tile([place["run"], 20.0, 20.0], (len(self.dev), 1, 1))

    monkeypatch.setattr(Drawing, "_train", train)
    load(*learnable())
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # for the command and for a worker alike
    minutes = command("curve news --dry-run --repeats 5 --epochs 900 --json")["minutes"]
    assert minutes > command("curve news --dry-run --json")["minutes"]
    assert f"about {minutes} min" in pages.get(f"{PAGES}/curve/?repeats=5&epochs=900").text
    assert get("curve")["status"] is None
    for asked in ({"seed": 2}, None, {"seed": 1}):
        if asked:
            post(f"{BASE}/curve/", repeats=2, **asked)
        with pytest.raises(queue.Superseded):
            draw_curve(claim_next(), tmp_path)
        assert "finished" not in get("curve")
    post(f"{BASE}/curve/", repeats=2)
    draw_curve(claim_next(), tmp_path)
    assert trained == [1, 2, 3, 3, 4, 5, 1, 2, *range(2, 13)]
    curve = get("curve")
    runs = [score for point in curve["labels"]["points"] for score in point["runs"]]
    assert runs == pytest.approx([run / 20 for run in range(1, 9)])
    assert codes(curve) == []
    load({"text": "张三", "spans": [span(0, 2, "PER")]})
    assert codes(get("curve")) == ["curve_outdated"]
