"""The crossfit job, done in this process, and what a project makes of its predictions."""

import json
from dataclasses import replace

import pytest
from django.utils import timezone

from annotate import curation
from annotate.corpus import Corpus
from annotate.decisions import decide
from annotate.labels import LabelSet
from annotate.models import OutOfFold
from annotate.spans.span import Scored, Span
from crowdspan.cli.dispatch import dispatch
from crowdspan.jobs import queue, runner, sweeping
from crowdspan.jobs.models import Job
from learning import crossfit_job
from learning.crossfits import store_predictions
from learning.models import Crossfit
from learning.ner.crossfit import Crossfitted
from learning.ner.options import Options
from learning.ner.plan import make_plan
from learning.runs import start_run
from learning.snapshots import PREDICTED, thaw
from learning.sockets import RowRelay
from tests.jobs import claim_next
from tests.samples import answer, learnable, span

API, PAGE = "/api/v1/projects/news/crossfit/", "/projects/news/crossfit/"
GUESS = (Scored(Span(0, 2, "PER"), 0.75), Scored(Span(0, 3, "PER"), 0.125))


@pytest.fixture
def start(load, pages):
    load(*learnable())
    return lambda **body: pages.post(API, body, content_type="application/json")


@pytest.fixture
def work(monkeypatch, tmp_path, pages):
    """Does the next job with a stand-in for the taggers, which calls `meanwhile`."""

    def run(meanwhile=lambda **given: None):
        def guess(records, options, **given):
            meanwhile(**given)
            summary = {"documents": 40, "trusted": 10, "notices": [], "dev_f1": None}
            return Crossfitted({record.text: GUESS for record in records}, None, summary)

        monkeypatch.setattr(crossfit_job, "crossfit", guess)
        crossfit_job.predict_out_of_fold(claim_next("gpu"), tmp_path)
        return pages.get(API).json()

    return run


def predicted(project):
    return {r.id: r.predicted for r in Corpus(project).records if r.predicted is not None}


def outdated(pages):
    return {r["code"]: r["params"]["count"] for r in pages.get(API).json()["outdated"]}


def test_the_command_stores_predictions_that_find_the_entities(
    project, load, capsys, monkeypatch, tmp_path
):
    def here(attempt, on_beat):
        crossfit_job.predict_out_of_fold(attempt, tmp_path)

    monkeypatch.setattr(runner, "run", here)
    load(*learnable(), {"id": "unlabelled", "text": "张三"})
    project.refresh_from_db()
    version = project.data_version
    assert dispatch(["crossfit", "news", "--folds", "2", "--epochs", "3", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["documents"], result["folds"]) == ("succeeded", 40, 2)

    found = predicted(project)
    expected = {
        (r["id"], Span(**s))
        for r in learnable()
        if r["split"] in ("noisy", "clean")
        for s in r["spans"]
    }
    assert found.keys() == {key for key, _ in expected}
    likely = {(key, s) for key, scored in found.items() for s, chance in scored if chance > 0.5}
    assert len(likely ^ expected) < 0.2 * len(expected)
    assert project.data_version > version


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"folds": 1}, "bad_number"),
        ({"fold": 2}, "unknown_key"),
        ({"vectors": "chars.vec"}, "unknown_vectors"),
    ],
)
def test_one_that_cannot_work_is_refused_before_it_starts(start, options, code):
    response = start(**options)
    assert (response.status_code, response.json()["errors"][0]["code"]) == (400, code)
    assert not Job.objects.exists()


def test_a_project_has_one_at_a_time(start, pages):
    assert pages.get(API).json() == {"id": None, "status": None, "outdated": []}
    assert (start().status_code, pages.get(API).json()["status"]) == (202, "queued")
    assert start().json()["errors"][0]["code"] == "crossfit_under_way"
    assert "already being made" in pages.post(PAGE, {"seed": 1, "device": "cpu"}).text
    assert pages.post(f"{API}cancel/").json()["status"] == "cancelled"
    assert start().status_code == 202

    claim_next()
    Job.objects.update(heartbeat=timezone.now() - 2 * sweeping.SILENCE)  # its command was killed
    assert start().status_code == 202


def test_only_a_run_that_succeeds_replaces_the_predictions(project, start, work, pages):
    earlier = dict.fromkeys(["s0", "s31"], GUESS[:1])  # the second is in dev
    store_predictions(project=project, predicted=earlier, labels=LabelSet.of(project))
    start()
    with pytest.raises(queue.Superseded):
        work(lambda **given: pages.post(f"{PAGE}cancel/"))
    assert predicted(project) == earlier

    start()
    assert work()["status"] == "succeeded"
    assert list(predicted(project).values()) == [GUESS] * 40


def test_it_works_on_the_labels_and_decisions_as_they_were(project, start, work, manager):
    ways = ((Span(0, 2, "PER"),), ())
    decide(project=project, user=manager, mention="张三", labellings=ways)
    start()
    decide(project=project, user=manager, mention="北京", labellings=[()])
    project.labels.filter(name="PER").update(name="人名")
    seen = {}
    work(seen.update)
    assert (seen["decisions"], seen["labels"][0]) == ({"张三": ways}, "PER")
    assert predicted(project)["s0"][0].span.label == "人名"


def test_a_document_that_moves_to_test_during_the_run_sets_the_predictions_aside(
    project, start, work, pages
):
    start()
    work(lambda **given: project.documents.filter(key="s0").update(split="test"))
    assert outdated(pages) == {"predictions_set_aside": 1}
    assert "A new run is worthwhile" in pages.get(PAGE).text
    start()
    assert work()["outdated"] == []
    assert OutOfFold.objects.count() == 39


def test_later_work_makes_a_new_run_worthwhile(project, start, work, load, pages, manager):
    start()
    work()
    noisy = list(project.documents.filter(split="noisy").order_by("pk"))
    curation.review(document=noisy[0], user=manager, spans=[])
    assert outdated(pages) == {}
    assert "A new run is worthwhile" not in pages.get(PAGE).text

    load(
        {"id": "new", "text": "张三", "annotations": [answer("w", span(0, 2, "PER"))]},
        {"id": noisy[1].key, "text": noisy[1].text, "annotations": [answer("w")]},
        {"id": "unlabelled", "text": "李四"},
    )
    assert outdated(pages) == {"unpredicted": 1, "labels_changed": 2}
    for document in noisy[1:20]:
        curation.review(document=document, user=manager, spans=[])
    assert outdated(pages) == {"unpredicted": 1, "labels_changed": 20, "more_trusted": 30}


def test_a_reviewer_may_look_but_not_start(start, member, client):
    client.force_login(member("rev", "reviewer"))
    assert "A manager can" in client.get(PAGE).text
    for address in (PAGE, API):
        assert client.post(address, {"seed": 1, "device": "cpu"}).status_code == 403


def test_only_reviewers_and_managers_can_follow_it(start, member):
    pk = start().json()["id"]
    users = [member(str(role), role) for role in (None, "annotator", "reviewer")]
    seen = [RowRelay().visible_job(user, pk=pk, table=Crossfit) for user in users]
    assert seen == [None, None, Job.objects.get()]


def test_a_run_trains_on_the_consensus_that_the_project_shows(project, load, manager):
    records = [r for r in learnable() if r["split"] != "clean"]
    for record in records[:30]:
        del record["spans"], record["split"]
    load(*records, {**records[0], "id": "clash", "meta": {PREDICTED: "a user's own"}})
    for document in project.documents.filter(split="crowd")[:10]:
        curation.review(document=document, user=manager, spans=[Span(0, 2, "ORG")])
    guesses = {"s20": GUESS, "s21": ()}
    store_predictions(project=project, predicted=guesses, labels=LabelSet.of(project))

    options, corpus = Options("lstm-crf", on=("consensus",)), Corpus(project)
    frozen = thaw(start_run(project=project, options=options).snapshot)
    assert frozen == [replace(record, meta={}) for record in corpus.records]
    plan = make_plan(frozen, options, unit="auto", labels=corpus.labels.names)
    assert [(item.text, item.spans) for item in plan.train["consensus"]] == [
        (record.text, agreed.spans)
        for record, agreed in zip(corpus.records, corpus.agreed, strict=True)
        if record.split == "crowd"
    ]
