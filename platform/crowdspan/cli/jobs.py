"""Seeing jobs through from a command, which needs no server."""

import time
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from itertools import count

from django.conf import settings
from django.db import Error, close_old_connections
from django.utils.translation import gettext as _

from annotate.messages import Message, Refusal
from crowdspan.cli.output import say
from crowdspan.jobs import queue, runner, sweeping
from crowdspan.jobs.models import Job
from crowdspan.outages import outage

LOOK, PATIENCE = 0.5, 10.0  # seconds: between looks, and before it says that nothing has begun


def add_place(parser: ArgumentParser) -> None:
    told = _("do the work here, or leave it to the workers (default: here, with no broker)")
    parser.add_argument("--here", action=BooleanOptionalAction, help=told)


def is_here(arguments: Namespace) -> bool:
    return not settings.CELERY_BROKER_URL if arguments.here is None else arguments.here


def run_here(job: Job, show_progress: Callable[[], None]) -> None:
    """Run a claimed job, and refuse unless it succeeds. `job` is fresh at each `show_progress`."""
    see_through([job], show_progress, here=True, mine=job)
    check_succeeded([job])


def see_through(
    jobs: Sequence[Job], show_progress: Callable[[], None], *, here: bool, mine: Job | None = None
) -> None:
    """Return when all have ended. `here`, it does those that no worker takes first.

    `mine` is claimed already. Ctrl-C cancels them all.
    """

    def look() -> None:
        for job in jobs:
            if not job.has_ended:
                job.refresh_from_db()
        show_progress()

    hint_at: float | None = time.monotonic() + PATIENCE
    try:
        if mine:
            runner.run(queue.Attempt(mine.pk, mine.attempt), on_beat=look)
            look()
        while not all(job.has_ended for job in jobs):
            free = queue.waiting().filter(pk__in=[job.pk for job in jobs])
            if here and (job := free.first()) and (attempt := queue.claim(job)):
                runner.run(attempt, on_beat=look)
                look()
            else:
                time.sleep(LOOK)
                _outlasting_outage(sweeping.sweep, look)
            if hint_at and time.monotonic() > hint_at and not any(job.attempt for job in jobs):
                say(_("No worker has begun yet. `crowdspan worker` starts one; --here needs none."))
                hint_at = None
    except KeyboardInterrupt:
        for job in jobs:
            queue.cancel(job.pk)
        raise


def _outlasting_outage(*steps: Callable[[], None]) -> None:
    """The workers wait for the database, so a command that waits for them does too."""
    for tries in count():
        try:
            for step in steps:
                step()
            return
        except Error as error:
            if not outage(error):
                raise
            if not tries:
                say(_("The database is away. The work goes on when it is back."))
            close_old_connections()
            time.sleep(LOOK)


def check_succeeded(jobs: Sequence[Job]) -> None:
    for job in jobs:
        if job.status != Job.Status.SUCCEEDED:
            causes = [Message.from_json(error) for error in job.errors]
            raise Refusal(*causes or [Message("cancelled", "The run was cancelled.")])
