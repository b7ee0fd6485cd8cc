"""Runs, models and predictions, with the job done in this process."""

import gzip
import json
import os

import pytest
import torch
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from annotate import curation
from annotate.formats.intake import File
from annotate.models import Event
from annotate.suggestions.dictionaries import delete_dictionary, read_upload, save_upload
from crowdspan.cli.dispatch import dispatch
from crowdspan.jobs import queue
from crowdspan.jobs.models import Job
from learning.checkpoints import checkpoints_of
from learning.forecasts import inventory_of
from learning.models import Run, TrainedModel
from learning.ner.options import Inventory
from tests.samples import answer, learnable, span, strict_f1, texts

BASE = "/api/v1/projects/news"
TEST = [record for record in learnable() if record["split"] == "test"]


@pytest.mark.parametrize("method", ["auto", "lstm-crf", "alcrowd", "dcner"])
def test_predictions_give_the_score_that_the_run_reported(load, post, finish, exported, method):
    load(*learnable())
    started = post(f"{BASE}/runs/", method=method, epochs=2)
    assert (started.status_code, started.json()["status"]) == (202, "queued")
    run = finish()
    assert (run["status"], run["model"], run["active"]) == ("succeeded", 1, True)
    assert 0.5 < run["test"]["f1"] < 1

    reply = post(f"{BASE}/predict/", texts=[record["text"] for record in TEST]).json()
    assert strict_f1(TEST, reply["predictions"]) == pytest.approx(run["test"]["f1"])
    for _ in ("predicted", "read back"):
        streamed = exported(layer="predictions", split="test")
        assert [r["spans"] for r in streamed] == [r["spans"] for r in reply["predictions"]]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"method": "alcrowd"}, "one_annotator"),
        ({"method": "dcner"}, "no_clean"),
        ({"method": "dcner", "on": "clean"}, "fixed_layers"),
        ({"method": "magic"}, "invalid_choice"),
        ({"epochs": 0}, "bad_number"),
        ({"epoch": 1}, "unknown_key"),
        ({"vectors": "/etc/hostname"}, "unknown_vectors"),
        ({"encoder": "."}, "encoder_not_allowed"),
        ({"encoder": "owner/name"}, "encoder_not_allowed"),
        ({"lexicon": "dictionary"}, "no_lexicon_entries"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_it_starts(load, post, options, code):
    load(*({**text, "annotations": [answer("a", span(0, 2, "PER"))]} for text in texts(20)))
    for route in ("runs", "forecast"):
        response = post(f"{BASE}/{route}/", **options)
        assert response.status_code == 400
        assert code in [error["code"] for error in response.json()["errors"]]
    assert not Job.objects.exists()


def test_a_run_sees_the_data_as_it_was_when_asked(project, load, post, finish, manager):
    load(*learnable())
    first, same = (post(f"{BASE}/runs/", method="lstm-crf", epochs=1).json() for _ in range(2))
    for document in project.documents.filter(split="test"):
        curation.review(document=document, user=manager, spans=[])
    later = post(f"{BASE}/runs/", method="lstm-crf", epochs=1).json()
    assert first["snapshot"] == same["snapshot"] != later["snapshot"]
    assert finish()["test"]["labels"]["PER"]["support"] == 10


def test_a_snapshot_that_was_tampered_with_is_not_used(load, post, finish):
    load(*learnable())
    post(f"{BASE}/runs/", method="lstm-crf", epochs=1)
    path = Run.objects.get().snapshot.path
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(b"PER", b"LOC")))
    run = finish()
    assert (run["status"], run["errors"][0]["code"]) == ("failed", "snapshot_changed")


def test_with_no_dev_split_one_is_held_out_and_the_run_says_so(load, post, finish):
    load(*(record for record in learnable() if record["split"] == "noisy"))
    post(f"{BASE}/runs/", method="lstm-crf", epochs=1)
    run = finish()
    assert "held_out" in [notice["code"] for notice in run["notices"]]
    assert run["test"] is None


def test_a_run_that_was_given_back_goes_on_with_its_whole_curve(
    project, load, post, finish, monkeypatch
):
    load(*learnable())
    post(f"{BASE}/runs/", method="lstm-crf", epochs=3)
    with monkeypatch.context() as patch:
        report = queue.Attempt.report

        def stop_after_an_epoch(attempt, progress):
            if progress["curve"]:
                attempt.give_back()
            report(attempt, progress)

        patch.setattr("learning.ner.checkpoints.REST", 0)
        patch.setattr(queue.Attempt, "report", stop_after_an_epoch)
        with pytest.raises(queue.Superseded):
            finish()
    kept = checkpoints_of(project.pk)
    (forgotten := kept / "forgotten").mkdir()
    os.utime(forgotten, (0, 0))
    run = finish()
    assert "resumed" in [notice["code"] for notice in run["notices"]]
    assert [point["epoch"] for point in run["progress"]["curve"]] == [1, 2, 3]
    assert list(kept.iterdir()) == []


def test_one_model_is_active_and_can_be_rolled_back(load, post, finish):
    load(*learnable())

    def served(**more):
        return post(f"{BASE}/predict/", texts=["", " 张三 "], **more).json()

    assert served()["errors"][0]["code"] == "no_model"
    for activate, expected in [(None, 1), (False, 1), (True, 3)]:
        post(f"{BASE}/runs/", method="lstm-crf", epochs=1, activate=activate)
        finish()
        assert served()["model"] == expected
    assert served(model=2)["model"] == 2
    post(f"{BASE}/models/1/activate/")
    assert [model.version for model in TrainedModel.objects.filter(active=True)] == [1]
    switches = Event.objects.filter(kind="models").order_by("pk")
    assert [(e.message["params"]["version"], bool(e.user)) for e in switches] == [
        (1, False),
        (3, False),
        (1, True),
    ]
    assert [prediction["text"] for prediction in served()["predictions"]] == ["", " 张三 "]


def test_predict_answers_503_while_the_model_process_is_away(
    load, post, finish, settings, tmp_path
):
    load(*learnable())
    post(f"{BASE}/runs/", method="lstm-crf", epochs=1)
    finish()
    settings.MODEL_SOCKET = str(tmp_path / "gone")
    response = post(f"{BASE}/predict/", texts=["张三"])
    assert (response.status_code, response["Retry-After"]) == (503, "2")


class TestVectors:
    def start(self, pages, content):
        form = {"method": "lstm-crf", "preset": "default", "seed": 1, "device": "cpu", "epochs": 1}
        form["upload"] = SimpleUploadedFile("mine.vec", content.encode())
        return pages.post("/projects/news/training/", form)

    def test_an_upload_is_used_and_can_be_named_later(self, load, pages, post, finish):
        load(*learnable())
        self.start(pages, "张 0.1 0.2\n三 0.3 0.4\n")
        assert "vector" in json.dumps(finish()["notices"])
        assert post(f"{BASE}/runs/", vectors="mine.vec").status_code == 202

    def test_a_fault_names_the_users_file_however_late_it_comes(self, load, pages, finish):
        load(*learnable())
        assert "mine.vec, line 2" in self.start(pages, "张 0.1 0.2\n三 0.3\n").text
        self.start(pages, "张 0.1 0.2\n" * 500 + "三 0.3\n")
        assert finish()["errors"][0]["detail"].startswith("mine.vec, line 501")


def test_predictions_follow_a_renamed_label(project, load, post, finish, exported):
    load(*learnable())
    post(f"{BASE}/runs/", method="lstm-crf", epochs=2)
    finish()
    exported(layer="predictions")
    project.labels.filter(name="PER").update(name="人名")
    (posted,) = post(f"{BASE}/predict/", texts=[TEST[0]["text"]]).json()["predictions"]
    for record in (posted, exported(layer="predictions", split="test")[0]):
        assert [span["label"] for span in record["spans"]] == ["人名", "LOC"]


@pytest.mark.once
def test_cuda_is_refused_at_once_where_there_is_none(load, post):
    load(*learnable())
    response = post(f"{BASE}/runs/", device="cuda")
    assert response.status_code == (202 if torch.cuda.is_available() else 400)


def test_a_model_that_finds_nothing_says_so(load, post, finish):
    unlearnable = {"id": "x", "text": "的了", "split": "dev", "spans": [span(0, 1, "ORG")]}
    load(*(record for record in learnable() if record["split"] == "noisy"), unlearnable)
    post(f"{BASE}/runs/", method="lstm-crf", epochs=1)
    assert "learnt_nothing" in [notice["code"] for notice in finish()["notices"]]


def test_every_surface_says_what_a_run_will_do_and_starts_nothing(
    project, load, post, pages, capsys
):
    load(*learnable(), {"text": "unlabelled"})
    inventory = inventory_of(project)
    assert inventory == Inventory(80, 2, 30, 10, 10, 30, 10, 11, length=inventory.length)
    assert 8 < inventory.length < 10
    told, page = post(f"{BASE}/forecast/").json(), pages.get("/projects/news/training/").text
    assert told["seconds"] > 0
    assert [step for step in told["plan"] if escape(step["detail"]) in page] == told["plan"] != []
    assert dispatch(["train", "news", "--dry-run", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["plan"][:-1] == told["plan"][:-1]
    assert not Job.objects.exists()

    several = post(f"{BASE}/forecast/", seeds=20).json()
    assert several["seconds"] == pytest.approx(20 * told["seconds"])
    assert several["plan"][-1]["detail"] in plan_on(pages, seeds=20)
    assert dispatch(["train", "news", "--dry-run", "--seeds", "21"]) == 1


def plan_on(pages, **options):
    form = {"plan": "", "method": "auto", "preset": "default", "seed": 1, "device": "cpu"}
    return pages.get("/projects/news/training/", form | options).text


@pytest.mark.parametrize(
    ("records", "options", "small", "code"),
    [
        ([{"text": "张三", "spans": [span(0, 2, "PER")]}, {"text": "来"}], {}, 300, "too_little"),
        ([{"text": "来", "spans": []}], {}, 300, "no_spans"),
        (learnable(), {"lexicon": "dictionary"}, 300, "no_lexicon_entries"),
        (learnable(), {"lexicon": "both"}, 0, "no_lexicon_entries"),
    ],
)
def test_the_page_promises_no_run_that_would_be_refused(
    load, post, pages, monkeypatch, records, options, small, code
):
    monkeypatch.setattr("learning.runs.SMALL", small)
    load(*records)
    (error,) = post(f"{BASE}/runs/", **options).json()["errors"]
    assert error["code"] == code
    assert escape(error["detail"]) in (page := plan_on(pages, **options))
    assert "It will take" not in page


def test_pages_and_the_api_offer_only_the_operators_encoders(load, post, pages, settings, tmp_path):
    load(*learnable())
    form = {"method": "auto", "preset": "default", "seed": 1, "device": "cpu", "encoder": tmp_path}
    assert dispatch(["train", "news", "--dry-run", "--encoder", str(tmp_path)]) == 1  # it is empty
    (tmp_path / "config.json").write_text("{}")
    assert "CROWDSPAN_ENCODERS" in pages.post("/projects/news/training/", form).text
    assert dispatch(["train", "news", "--dry-run", "--encoder", str(tmp_path)]) == 0
    assert not Job.objects.exists()
    settings.ENCODERS = [str(tmp_path)]
    assert pages.post("/projects/news/training/", form).status_code == 302
    assert post(f"{BASE}/runs/", encoder=str(tmp_path)).status_code == 202
    assert post(f"{BASE}/runs/", encoder=str(tmp_path.parent)).status_code == 400


def test_a_run_keeps_the_dictionary_that_it_was_asked_with(project, load, post, finish, tmp_path):
    load(*learnable())
    (path := tmp_path / "places.txt").write_text("北京\n上海\n", encoding="utf-8")
    upload = read_upload(project=project, files=[File(path, path.name)], label="LOC")
    save_upload(project=project, user=None, upload=upload)
    for lexicon in ("dictionary", None):
        post(f"{BASE}/runs/", method="lstm-crf", epochs=1, lexicon=lexicon)
    delete_dictionary(project=project, user=None)
    assert finish()["status"] == "succeeded"
    kept = [run.dictionary for run in Run.objects.order_by("pk")]
    assert kept == [[["北京", "LOC"], ["上海", "LOC"]], []]
