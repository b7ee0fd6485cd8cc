"""Stored reports: their parts, their age, and the jobs that renew the big ones."""

import random
from datetime import timedelta

import pytest

from annotate import report_jobs
from annotate.report_jobs import compute_report, latest
from annotate.stored_reports import PART, Rows, newest, store
from crowdspan.jobs import queue
from crowdspan.jobs.models import Job
from tests.jobs import claim_next
from tests.samples import answer, span

API = "/api/v1/projects/news/agreement/"


@pytest.fixture
def add(load):
    """One more document, with two answers."""
    answers = [answer("a", span(0, 2, "LOC")), answer("b")]
    return lambda key: load({"id": key, "text": "北京很大", "annotations": answers})


@pytest.fixture
def big(monkeypatch, add):
    monkeypatch.setattr(report_jobs, "SMALL_CHARACTERS", 0)
    add(1)


def work():
    compute_report(claim_next("default"), None)


def test_stored_rows_slice_and_filter_as_a_list_does(project):
    rng = random.Random(0)
    rows = [{"n": n, "kind": rng.choice(["甲", "b", None])} for n in range(3 * PART + 7)]
    stored = Rows(store(project, "x", 1, {"rows": rows}, {"rows": ["kind", "n"]}), "rows")
    assert list(stored) == rows
    assert stored[PART - 3 : 2 * PART + 1] == rows[PART - 3 : 2 * PART + 1]
    chosen = stored.where("kind", None).where("n", lambda n: n % 2)
    assert chosen[5:] == [row for row in rows if row["kind"] is None and row["n"] % 2][5:]


def test_a_report_outlives_one_successor_and_a_late_one_does_not_replace_it(project):
    stored = [store(project, "x", v, {"rows": [{"v": v}]}, {"rows": []}) for v in (1, 2, 4)]
    assert Rows(stored[1], "rows")[:] == [{"v": 2}]
    assert project.reports.count() == 2
    store(project, "x", 3, {})
    assert store(project, "x", 4, {}) == newest(project, "x") == stored[2]


def test_a_small_report_is_computed_at_once(pages, add):
    add(1)
    assert pages.get("/projects/news/agreement/").context["latest"].data["documents"] == 1
    assert not Job.objects.exists()


@pytest.mark.parametrize("name", ["agreement", "workers", "inconsistencies"])
def test_a_big_report_is_one_job_and_says_when_it_is_stale(pages, big, add, name):
    url = f"/projects/news/{name}/"
    assert all("Computing…" in pages.get(url).text for _ in range(2))
    assert Job.objects.count() == 1
    work()
    assert 'id="freshness"' not in pages.get(url).text
    add(2)
    assert "Out of date" in pages.get(url).text
    work()
    assert "Out of date" not in pages.get(url).text


def test_a_failed_job_is_tried_again_only_when_asked_or_on_new_data(pages, project, big, add):
    pages.get("/projects/news/agreement/")
    claim_next().fail([queue.error("x", "Memory ran out.")])
    assert "Memory ran out." in pages.get("/projects/news/agreement/").text
    assert pages.post("/projects/news/report-state/?name=agreement").json()["computing"]
    claim_next().fail([])
    add(2)
    assert pages.get("/projects/news/agreement/").context["latest"].computing


def test_a_page_can_let_its_report_rest(project, big, add):
    project.refresh_from_db()
    latest(project=project, name="agreement")
    work()
    add(2)
    project.refresh_from_db()
    state = latest(project=project, name="agreement", rest=timedelta(minutes=1))
    assert (state.stale, state.computing) == (True, False)


def test_the_api_waits_unless_told_not_to(api, manager, big, add):
    reader = api(manager)
    assert reader.get(API + "?wait=false").status_code == 202
    work()
    add(2)
    stale, waited = (reader.get(API + query).json() for query in ("?wait=false", ""))
    assert (stale["stale"], stale["documents"]) == (True, 1)
    assert (waited["stale"], waited["documents"]) == (False, 2)


def test_a_report_does_not_queue_behind_a_run(db):
    run, report = queue.enqueue("train"), queue.enqueue("report")
    assert claim_next("default").job_id == report.pk
    assert claim_next("default") is None
    assert claim_next("gpu").job_id == run.pk
