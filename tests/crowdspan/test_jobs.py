import pytest
from django.utils import timezone

from crowdspan.accounts.models import User
from crowdspan.jobs import queue
from crowdspan.jobs.models import Job

pytestmark = pytest.mark.usefixtures("db")


def test_jobs_are_claimed_once_and_in_order():
    mine, first, second = (queue.enqueue("x", claimed=claimed) for claimed in (True, False, False))
    assert [queue.claim_next().job_id for _ in range(2)] == [first.pk, second.pk]
    assert queue.claim(first) is None
    assert queue.claim_next() is None
    assert mine.status == "running"


def test_an_earlier_attempt_can_write_nothing():
    queue.enqueue("x")
    old = queue.claim_next()
    old.give_back()
    new = queue.claim_next()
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
    Job.objects.filter(pk=silent.pk).update(heartbeat=timezone.now() - 2 * queue.SILENCE)
    queue.fail_abandoned()
    assert [job.status for job in Job.objects.order_by("pk")] == ["failed", "running"]
