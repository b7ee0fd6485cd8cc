"""Runs a claimed job, in a fresh subprocess or in this one, and keeps its heartbeat."""

import logging
import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error, connection
from django.utils.module_loading import import_string
from django.utils.translation import gettext_noop

from crowdspan.jobs import news
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import TASKS, Attempt, Superseded, error
from crowdspan.outages import outage
from crowdspan.processes import spawn, stop

BEAT = 1.0  # seconds
SLOW_BEAT = 15.0  # of a light task, which finds out for itself that it was cancelled
OUTAGE = error(
    "outage",
    gettext_noop(
        "The database or the storage could not be used, or a disk was full. The server's log has "
        "the cause."
    ),
)


def task_of(attempt: Attempt) -> Callable[[Attempt, Path], None]:
    return import_string(TASKS[Job.objects.get(pk=attempt.job_id).task].path)


def perform(attempt: Attempt, scratch: Path) -> None:
    """It is no error that the job was cancelled, or deleted with its project."""
    try:
        with suppress(Superseded):
            task_of(attempt)(attempt, scratch)
    except ObjectDoesNotExist:
        if attempt.beat():
            raise


def scratch_folder() -> TemporaryDirectory[str]:
    # Under HOME, so that a finished result moves into place with one rename.
    parent = settings.HOME / "scratch"
    parent.mkdir(exist_ok=True)
    return TemporaryDirectory(dir=parent)


def run(attempt: Attempt, on_beat: Callable[[], None] = lambda: None) -> None:
    """Return when the job has ended, however it did."""
    with scratch_folder() as scratch:
        child = spawn("crowdspan.jobs.child", str(attempt.job_id), str(attempt.number), scratch)
        try:
            while child.poll() is None and attempt.beat():
                on_beat()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(BEAT)
        finally:
            stop(child)
    news.of_change(attempt.job_id)  # the child may have ended before it could
    # What follows changes nothing if the job has ended by itself.
    crashed = gettext_noop(
        "Its process ended unexpectedly (exit status %(status)s). The server's log has the cause; "
        "-9 usually means that memory ran out."
    )
    cause = error("crashed", crashed, status=child.returncode)
    if child.returncode == os.EX_TEMPFAIL:
        attempt.try_again(OUTAGE)
    elif child.returncode < 0:  # killed
        attempt.try_again(cause)
    else:
        attempt.fail([cause])


def run_here(attempt: Attempt) -> None:
    """A light task. Whatever goes wrong in it fails the job, and spares the caller."""
    try:
        with scratch_folder() as scratch, beating(attempt):
            perform(attempt, Path(scratch))
    except Exception as cause:
        if outage(cause):
            note_setback(attempt, cause)
            attempt.try_again(OUTAGE)
        else:
            logging.getLogger(__name__).exception("Job %s failed", attempt.job_id)
            attempt.fail([unexpected(cause)])


def note_setback(attempt: Attempt, cause: BaseException) -> None:
    told = str(cause).strip()
    logging.getLogger(__name__).warning("Job %s was cut short: %s", attempt.job_id, told)


def unexpected(cause: BaseException) -> dict[str, object]:
    template = gettext_noop("It ended with an error (%(error)s). The server's log has the cause.")
    return error("crashed", template, error=type(cause).__name__)


@contextmanager
def beating(attempt: Attempt) -> Iterator[None]:
    """Keeps the heartbeat of a job that this process does itself."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(SLOW_BEAT):
            with suppress(Error):
                attempt.beat()
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
