"""Runs a claimed job in a fresh subprocess, and keeps its heartbeat."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryDirectory

from django.conf import settings
from django.utils.translation import gettext_noop

from crowdspan.jobs.queue import Attempt, error
from crowdspan.processes import spawn, stop

BEAT = 1.0  # seconds


def run(attempt: Attempt, on_beat: Callable[[], None] = lambda: None) -> None:
    """Return when the job has ended, however it did."""
    # Under HOME, so that a finished result moves into place with one rename.
    parent = settings.HOME / "scratch"
    parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=parent) as scratch:
        child = spawn("crowdspan.jobs.child", str(attempt.job_id), str(attempt.number), scratch)
        try:
            while child.poll() is None and attempt.beat():
                on_beat()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(BEAT)
        finally:
            stop(child)
    # This changes nothing if the job has ended by itself.
    crashed = gettext_noop(
        "Its process ended unexpectedly (exit status %(status)s). The server's log has the cause; "
        "-9 usually means that memory ran out."
    )
    attempt.fail([error("crashed", crashed, status=child.returncode)])
