"""A job's life: queued, claimed, and ended. Each step is one conditional UPDATE."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from crowdspan.jobs import news
from crowdspan.jobs.models import Job

QUEUES = ("default", "gpu")  # each has a worker, so that a report never waits for a training run


class Task(NamedTuple):
    path: str  # dotted, of `function(attempt, scratch_folder)`: only the job's process imports it
    queue: str = "default"
    # It runs in the worker itself, and so starts at once. It must keep its memory small, and
    # `report` often, since that is how it learns that it was cancelled.
    light: bool = False


TASKS: dict[str, Task] = {}  # by name; apps fill it when they load
CHORES: list[str] = []  # dotted, of functions that the default worker calls between jobs

# Seconds before each further attempt. A job that kills its worker must not do so for ever.
PAUSES = (0, 0, 10, 60, 300)


class Superseded(Exception):
    """The job was cancelled, or is no longer this attempt's."""


@dataclass(frozen=True)
class Attempt:
    """The right to write to a running job."""

    job_id: int
    number: int

    @property
    def _mine(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.number, status=Job.Status.RUNNING)

    def _write(self, **fields: Any) -> bool:
        if written := self._mine.update(**fields):
            news.of_change(self.job_id)
        return bool(written)

    def beat(self) -> bool:
        return bool(self._mine.update(heartbeat=timezone.now()))

    def report(self, progress: dict[str, Any]) -> None:
        if not self._write(progress=progress):
            raise Superseded

    def fail(self, errors: list[dict[str, Any]]) -> None:
        self._write(status=Job.Status.FAILED, errors=errors, ended=timezone.now())

    def give_back(self, **fields: Any) -> None:
        self._write(status=Job.Status.QUEUED, progress={}, started=None, **fields)

    def try_again(self, cause: dict[str, Any]) -> None:
        """After a setback that may pass. Only a worker's job is; a command tells its user."""
        if (job := self._mine.only("holder", "setbacks").first()) is None:
            return
        if job.holder is None or job.setbacks >= len(PAUSES):
            self.fail([cause])
        else:
            due = timezone.now() + timedelta(seconds=PAUSES[job.setbacks])
            self.give_back(setbacks=job.setbacks + 1, due=due)

    @contextmanager
    def succeeding(self) -> Iterator[None]:
        """Publish the job's results in the block: they and its success commit together."""
        with transaction.atomic():
            if not self._write(status=Job.Status.SUCCEEDED, ended=timezone.now()):
                raise Superseded
            yield


def error(code: str, template: str, **params: Any) -> dict[str, Any]:
    return {"code": code, "template": template, "params": params}


ABANDONED = error("abandoned", gettext_noop("Its worker stopped. Start it again."))


def enqueue(task: str, *, claimed: bool = False, **arguments: Any) -> Job:
    """Call it in the transaction that stores what the job needs."""
    job = Job.objects.create(task=task, arguments=arguments)
    if claimed:
        claim(job)
        job.refresh_from_db()
    elif task in TASKS:
        news.of_waiting(TASKS[task].queue)
    return job


def claim(job: Job, holder: int | None = None) -> Attempt | None:
    now = timezone.now()
    won = Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED, attempt=job.attempt).update(
        status=Job.Status.RUNNING,
        attempt=job.attempt + 1,
        started=now,
        heartbeat=now,
        holder=holder,
        worker=f"{socket.gethostname()}:{os.getpid()}",
    )
    if won:
        news.of_change(job.pk)
    return Attempt(job.pk, job.attempt + 1) if won else None


def waiting(queue: str | None = None) -> QuerySet[Job]:
    """The jobs of this queue, or of any, that may start now. The oldest is first."""
    jobs = Job.objects.filter(status=Job.Status.QUEUED).exclude(due__gt=timezone.now())
    if queue:
        jobs = jobs.filter(task__in=[name for name in TASKS if TASKS[name].queue == queue])
    return jobs.order_by("pk")


def conclude(job_id: int, status: str, errors: Sequence[dict[str, Any]] = ()) -> None:
    """For whoever has finished, or cleared away, what the job's own process left."""
    Job.objects.filter(pk=job_id).update(status=status, errors=list(errors), ended=timezone.now())
    news.of_change(job_id)


def cancel(job_id: int) -> bool:
    """False if it had already ended. Its worker notices at the next heartbeat."""
    unfinished = Job.objects.filter(pk=job_id, status__in=Job.UNFINISHED)
    if cancelled := unfinished.update(status=Job.Status.CANCELLED, ended=timezone.now()):
        news.of_change(job_id)
    return bool(cancelled)
