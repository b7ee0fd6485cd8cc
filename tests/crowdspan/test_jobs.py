import errno
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from crowdspan.accounts.models import User
from crowdspan.cli import jobs as waiting
from crowdspan.jobs import locks, queue, runner, sweeping, worker
from crowdspan.jobs.models import Job
from crowdspan.store import Unreachable
from tests.jobs import claim_next

pytestmark = pytest.mark.usefixtures("db")


def test_jobs_are_claimed_once_and_in_order():
    mine, first, second = (queue.enqueue("x", claimed=claimed) for claimed in (True, False, False))
    assert [claim_next().job_id for _ in range(2)] == [first.pk, second.pk]
    assert queue.claim(first) is None
    assert claim_next() is None
    assert mine.status == "running"


def test_an_earlier_attempt_can_write_nothing():
    queue.enqueue("x")
    old = claim_next()
    old.give_back()
    new = claim_next()
    assert (old.beat(), new.beat()) == (False, True)
    old.fail([])
    with pytest.raises(queue.Superseded), old.succeeding():
        pass
    assert Job.objects.get().status == "running"


def test_a_cancelled_job_publishes_nothing():
    job = queue.enqueue("x")
    attempt = queue.claim(job)
    assert queue.cancel(job.pk)
    with pytest.raises(queue.Superseded):
        attempt.report({})
    with pytest.raises(queue.Superseded), attempt.succeeding():
        User.objects.create(username="result")
    assert not User.objects.exists()


def test_success_and_results_commit_together():
    attempt = queue.claim(queue.enqueue("x"))
    with pytest.raises(OSError, match="disk"), attempt.succeeding():
        raise OSError("disk full")
    assert Job.objects.get().status == "running"
    with attempt.succeeding():
        pass
    assert not queue.cancel(attempt.job_id)
    assert Job.objects.get().status == "succeeded"


def test_only_a_silent_job_is_given_up():
    silent, _alive = (queue.enqueue("x", claimed=True) for _ in range(2))
    Job.objects.filter(pk=silent.pk).update(heartbeat=timezone.now() - 2 * sweeping.SILENCE)
    sweeping.sweep()
    assert [job.status for job in Job.objects.order_by("pk")] == ["failed", "running"]


@contextmanager
def living_worker(holder):
    """Another thread has another connection, as another process would."""
    holding, leaving = threading.Event(), threading.Event()

    def hold():
        with locks.exclusive("worker", holder):
            holding.set()
            leaving.wait()
        connection.close()

    (thread := threading.Thread(target=hold)).start()
    holding.wait()
    try:
        yield
    finally:
        leaving.set()
        thread.join()


def test_a_dead_workers_job_is_queued_again_at_once_and_a_hung_ones_later():
    dead, alive, hung = (queue.claim(queue.enqueue("x"), holder) for holder in (1, 2, 2))
    Job.objects.filter(pk=hung.job_id).update(heartbeat=timezone.now() - 2 * sweeping.SILENCE)
    with living_worker(2):
        sweeping.sweep()
    assert [job.pk for job in queue.waiting()] == [dead.job_id, hung.job_id]
    assert alive.beat()
    with pytest.raises(queue.Superseded), hung.succeeding():
        pass


def test_a_job_that_keeps_killing_its_worker_waits_longer_and_then_fails():
    job, pauses = queue.enqueue("x"), []
    while not job.has_ended:
        queue.claim(job, holder=1)
        sweeping.sweep()
        job.refresh_from_db()
        pauses.append(not queue.waiting().exists())
    assert pauses == [False, False, True, True, True, True]
    assert (job.status, job.errors[0]["code"]) == ("failed", "worker_lost")


@pytest.mark.parametrize(
    ("cause", "holder", "status", "codes"),
    [
        (OperationalError("connection lost"), 1, "queued", []),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "queued", []),
        (Unreachable("no answer"), 1, "queued", []),
        (Unreachable("no answer"), None, "failed", ["outage"]),
        (ValueError("a fault of ours"), 1, "failed", ["crashed"]),
        (Job.DoesNotExist("a row that should be there"), 1, "failed", ["crashed"]),
    ],
)
def test_only_a_workers_passing_trouble_is_tried_again(monkeypatch, cause, holder, status, codes):
    def task(attempt, scratch):
        raise cause

    monkeypatch.setattr(runner, "task_of", lambda attempt: task)
    runner.run_here(queue.claim(queue.enqueue("x"), holder))
    job = Job.objects.get()
    assert (job.status, [error["code"] for error in job.errors]) == (status, codes)


def test_a_job_that_is_deleted_as_it_starts_logs_no_crash(caplog):
    attempt = queue.claim(queue.enqueue("report"), holder=1)
    Job.objects.all().delete()
    runner.run_here(attempt)
    assert caplog.text == ""


def test_a_command_that_waits_for_workers_outlasts_the_database(monkeypatch, capsys):
    def sweep():
        if outages:
            raise outages.pop()
        queue.conclude(job.pk, Job.Status.SUCCEEDED)

    job, outages = queue.enqueue("x"), [OperationalError("connection refused")] * 2
    monkeypatch.setattr(sweeping, "sweep", sweep)
    monkeypatch.setattr(waiting, "LOOK", 0)
    monkeypatch.setattr(waiting, "close_old_connections", lambda: None)  # the test's transaction
    waiting.see_through([job], lambda: None, here=False)
    assert job.status == "succeeded"
    assert capsys.readouterr().err.count("The database is away") == 1


def test_a_worker_outlasts_the_database_and_says_so_once_a_minute(monkeypatch, caplog):
    def take_a_job(name, holder):
        raise KeyboardInterrupt if clock.now > 150 else OperationalError("connection\n refused")

    def sleep(seconds):
        clock.now += seconds

    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now, sleep=sleep)
    monkeypatch.setattr(worker, "time", clock)
    monkeypatch.setattr(worker, "take_a_job", take_a_job)
    monkeypatch.setattr(worker, "_do_chores", lambda chores: None)
    monkeypatch.setattr(worker, "connection", SimpleNamespace(close=lambda: None))
    with pytest.raises(KeyboardInterrupt):
        worker.work("gpu", lambda: None)
    assert caplog.messages == ["The gpu worker waits: connection refused"] * 3
