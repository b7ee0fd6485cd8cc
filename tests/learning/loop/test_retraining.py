import json
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotate.answers import submit_answer
from annotate.archive import archive, delete_project
from annotate.leases import next_lease
from crowdspan.cli.dispatch import dispatch
from crowdspan.jobs import queue, runner
from crowdspan.jobs.models import Job
from learning.loop import triggers
from learning.loop.chores import keep_looping
from learning.loop.retraining import describe_retraining, retraining_of, set_retraining
from learning.ner.options import Options
from learning.runs import start_run
from tests.jobs import claim_next
from tests.samples import answer, learnable, record, span, texts

API, PAGE = "/api/v1/projects/news/retraining/", "/projects/news/loop/"
QUICK = Options("lstm-crf", epochs=2)


@pytest.fixture
def answers(load):
    """Imports so many answers, which their file dates long ago."""
    given = answer("w", span(0, 2, "PER"), created="2001-01-01T00:00:00Z")
    numbers = iter(range(1000))

    def add(count, **more):
        load(
            *(
                {"text": f"张三{next(numbers)}", "annotations": [given], **more}
                for _ in range(count)
            )
        )

    return add


@pytest.fixture
def later(monkeypatch):
    def move(**delta):
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**delta))

    return move


def end_run(status):
    """In place of training. Its model is not needed until a run is described."""
    Job.objects.filter(task="train", status="queued").update(status=status, ended=timezone.now())


def test_one_run_starts_after_every_n_answers_outside_dev_and_test(project, answers, turn):
    set_retraining(project=project, answers=5, options=QUICK)
    answers(4)
    answers(3, split="test", spans=[])
    assert turn("default") == []
    answers(1)
    assert turn("default") == ["retrain"]
    answers(5)
    assert turn("default") == []  # the first is still under way
    end_run("succeeded")
    assert [turn("default"), project.runs.count()] == [["retrain"], 2]
    end_run("succeeded")
    answers(4)
    assert turn("default") == []


def test_a_live_answer_counts_and_its_submit_does_no_more_work(project, load, member, turn):
    load(*texts(3))
    user, counts = member("ann"), []
    for number in range(3):
        if number == 2:
            set_retraining(project=project, answers=3, options=QUICK)
            assert turn("default") == []
        lease = next_lease(project=project, user=user)
        with CaptureQueriesContext(connection) as queries:
            submit_answer(project=project, user=user, lease_id=lease.pk, spans=[])
        counts.append(len(queries))
    assert counts[1] == counts[2]
    assert turn("default") == ["retrain"]


def test_of_two_workers_that_find_it_due_one_wins(project, answers, monkeypatch):
    set_retraining(project=project, answers=1, options=QUICK)
    answers(1)
    reason = triggers._reason

    def overtaken(*given):
        monkeypatch.setattr(triggers, "_reason", reason)
        found = reason(*given)
        queue.cancel(triggers.trigger_if_due(retraining=retraining_of(project)).job_id)
        return found

    monkeypatch.setattr(triggers, "_reason", overtaken)
    assert triggers.trigger_if_due(retraining=retraining_of(project)) is None
    assert project.triggers.count() == 1


def test_a_run_that_someone_starts_meanwhile_stays_the_only_one(project, answers, work):
    set_retraining(project=project, answers=1, options=QUICK)
    answers(5)
    keep_looping()
    start_run(project=project, options=Options("lstm-crf"))
    work()
    assert [project.runs.count(), describe_retraining(project)["last"]["status"]] == [1, "skipped"]


def test_the_schedule_needs_its_time_and_new_data(project, answers, turn, later):
    answers(5)
    set_retraining(project=project, hours=24, options=QUICK)
    assert turn("default") == []
    later(hours=24)
    assert turn("default") == ["retrain"]
    end_run("succeeded")
    later(hours=25)
    assert turn("default") == []
    project.data_changed()  # as a skip does, and nothing that a run reads
    assert [turn("default"), turn("default"), project.runs.count()] == [["retrain"], [], 1]
    answers(1)
    later(hours=25)
    assert [turn("default"), project.runs.count()] == [["retrain"], 2]


def test_a_refusal_is_shown_and_waits_for_time_and_for_new_answers(project, answers, turn, pages):
    set_retraining(project=project, answers=2, options=Options("alcrowd"))
    answers(5)
    assert turn("default") == ["retrain"]
    assert pages.get(API).json()["last"]["errors"][0]["code"] == "one_annotator"
    assert "all answers are from one annotator" in pages.get(PAGE).text
    answers(5)
    assert turn("default") == []
    pages.post(PAGE, {"do": "retrain", "answers": 2, "like": "auto"})
    assert [turn("default"), project.runs.get().options["method"]] == [["retrain"], "auto"]


def test_a_failed_run_is_not_tried_again_for_the_same_answers(project, answers, turn, later):
    set_retraining(project=project, answers=2, options=QUICK)
    answers(5)
    turn("default")
    claim_next("gpu").fail([queue.ABANDONED])
    assert describe_retraining(project)["last"]["errors"][0]["code"] == "abandoned"
    later(hours=1)
    assert turn("default") == []
    answers(2)
    assert turn("default") == ["retrain"]


def test_an_archived_project_is_left_alone(project, answers, turn):
    set_retraining(project=project, answers=1, options=QUICK)
    answers(5)
    stale = retraining_of(project)
    assert stale.project.archived is None
    archive(project=project, user=None)
    assert [turn("default"), triggers.trigger_if_due(retraining=stale)] == [[], None]
    assert dispatch(["retrain", "news", "--off"]) == 1


def test_the_api_refuses_what_could_never_run(pages):
    def put(**body):
        reply = pages.put(API, body, content_type="application/json").json()
        return reply["errors"][0]["code"] if "errors" in reply else reply

    assert put() == "no_trigger"
    assert put(answers=0) == "min_value"
    assert put(hours=1, options={"encoder": "/etc"}) == "encoder_not_allowed"
    assert put(hours=1, options={"on": "vote"}) == "fixed_layers"
    assert put(hours=1, options={"nonsense": 1}) == "unknown_key"
    assert put(hours=6, options={"method": "dcner"})["options"]["method"] == "dcner"
    assert [pages.delete(API).status_code, pages.get(API).json()["on"]] == [204, False]


def test_the_command_trains_tests_and_orders_with_a_real_model(project, load, capsys, monkeypatch):
    def told(*words):
        assert dispatch([words[0], "news", "--json", *words[1:]]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.setattr(runner, "run", lambda attempt, on_beat: runner.run_here(attempt))
    load(*learnable(), record("slip", "[张三|PER]去了北京1次", "crowd"), *texts(2))
    run = start_run(project=project, options=Options("lstm-crf", ("noisy",), epochs=4))
    queue.cancel(run.job_id)
    assert told("order", "--by", "uncertainty")["unranked"] == 3
    told("retrain", "--answers", "9", "--like", str(run.pk))
    assert told("retrain", "--closed-test")["answers"] == 9
    last = told("retrain", "--due")["last"]
    assert [last["status"], last["activation"]["code"]] == ["succeeded", "first_active"]
    assert [told("order")[key] for key in ("model", "waiting", "unranked")] == [1, 3, 0]
    assert project.closed_tests.get().job.status == "succeeded"
    assert told("closed-test", "--confidence", "0.5")["waiting"] >= 1
    ((removed, added, _),) = project.documents.get(key="slip").correction_set.corrections
    assert [removed, added] == [[], [[4, 6, project.labels.get(name="LOC").pk]]]
    delete_project(project=project)
    assert not Job.objects.exists()


def test_a_failed_runs_options_are_not_offered(project, load, pages):
    load(*learnable())
    run = start_run(project=project, options=QUICK)
    assert f"As run {run.pk}" in pages.get(PAGE).text
    queue.claim(run.job).fail([queue.ABANDONED])
    assert f"As run {run.pk}" not in pages.get(PAGE).text


def test_the_command_says_what_is_on_and_how_it_went(project, answers, turn, capsys):
    set_retraining(project=project, answers=1, hours=1, options=Options("alcrowd"))
    answers(2)
    turn("default")
    assert dispatch(["retrain", "news"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("Retraining is on: ALCrowd.")
    assert re.search(r"Last try: [-\d]+ \d\d:\d\d \S+, Refused", printed)
