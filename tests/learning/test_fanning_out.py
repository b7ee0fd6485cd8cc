"""Several seeds, and a project's predictions, as jobs that any worker can take."""

import numpy as np
import pytest

from learning import tagging
from learning.models import Prediction
from learning.tagging_job import tag
from tests.jobs import claim_next
from tests.samples import learnable, texts

BASE = "/api/v1/projects/news"


def test_seeds_share_a_snapshot_and_the_best_on_dev_is_served(load, post, finish, pages):
    load(*learnable())
    asked = {"method": "lstm-crf", "on": "clean", "preset": "baseline", "epochs": 1, "seed": 7}
    assert post(f"{BASE}/runs/", **asked, seeds=0).status_code == 400
    started = post(f"{BASE}/runs/", **asked, seeds=3).json()
    assert started["seeds"]["dev_f1"] == {"mean": None, "sd": None}
    load(*texts(1))
    runs = [finish() for _ in range(3)]
    assert [run["options"]["seed"] for run in runs] == [7, 8, 9]
    assert {run["snapshot"] for run in runs} == {started["snapshot"]}

    series, scores = runs[-1]["seeds"], [run["dev"]["f1"] for run in runs]
    assert len(set(scores)) > 1
    assert series["dev_f1"] == pytest.approx(
        {"mean": np.mean(scores), "sd": np.std(scores, ddof=1)}
    )
    assert [row["dev_f1"] for row in series["runs"] if row["active"]] == [max(scores)]
    assert f"{np.mean(scores):.3f}" in pages.get(f"/projects/news/runs/{started['id']}/").text


def test_the_seeds_that_are_left_are_followed_and_cancelled_together(load, post, pages):
    load(*learnable())
    first, other = (post(f"{BASE}/runs/", seeds=seeds).json()["id"] for seeds in (3, 1))
    page = f"/projects/news/runs/{first}/"
    pages.post(f"{page}cancel/")
    assert "data-live" in pages.get(page).text
    pages.post(f"{page}cancel/", {"seeds": "all"})
    assert "data-live" not in pages.get(page).text
    assert [run["id"] for run in pages.get(f"{BASE}/runs/?status=queued").json()["results"]] == [
        other
    ]
    assert "data-live" in pages.get("/projects/news/training/").text


def test_parts_predict_each_document_once_as_a_request_would(
    load, post, trained, pages, exported, tmp_path, monkeypatch
):
    load(*learnable())
    trained(epochs=1)
    monkeypatch.setattr(tagging, "PART", 15)
    started = post(f"{BASE}/tagging/").json()
    left = started["documents"] - started["predicted"]
    assert started["parts"]["queued"] == -(-left // 15) > 1
    assert post(f"{BASE}/tagging/", split="noisy").json()["parts"] == started["parts"]

    tag(claim_next(), tmp_path)
    stopped = post(f"{BASE}/tagging/cancel/").json()
    assert (stopped["predicted"], stopped["parts"]["queued"]) == (started["predicted"] + 15, 0)
    post(f"{BASE}/tagging/")
    while attempt := claim_next():
        tag(attempt, tmp_path)
    assert pages.get(f"{BASE}/tagging/").json()["predicted"] == started["documents"]

    by_workers = exported(layer="predictions")
    Prediction.objects.all().delete()
    assert by_workers == exported(layer="predictions")
