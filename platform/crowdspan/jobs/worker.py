"""The worker of one queue: it takes that queue's jobs one at a time."""

import logging
import secrets
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from django.conf import settings
from django.db import Error, close_old_connections, connection
from django.utils.module_loading import import_string

from crowdspan.bootstrap import set_up
from crowdspan.outages import outage
from crowdspan.processes import end_with_parent

IDLE = 0.1  # seconds between looks at the queue, with no broker to say when
ROUND = 3.0  # and between rounds of chores

logger = logging.getLogger("crowdspan.jobs.worker")


def work(name: str, wait: Callable[[], None]) -> None:
    from crowdspan.jobs import news, queue, sweeping

    for task in queue.TASKS.values():
        if task.light and task.queue == name:
            import_string(task.path)  # now, so that no job waits for it
    chores = [sweeping.sweep, *map(import_string, queue.CHORES if name == "default" else ())]
    holder, due, quiet_until = secrets.randbits(31), 0.0, 0.0
    while True:
        try:
            if time.monotonic() > due:
                _do_chores(chores)
                due = time.monotonic() + ROUND
            if not take_a_job(name, holder):
                wait()
        except (Error, OSError) as error:  # its job, if it had one, is swept up later
            if time.monotonic() > quiet_until:
                logger.warning("The %s worker waits: %s", name, " ".join(str(error).split()))
                quiet_until = time.monotonic() + news.QUIET
            connection.close()
            time.sleep(ROUND)


def take_a_job(name: str, holder: int) -> bool:
    from crowdspan.jobs import locks, queue, runner

    if (job := queue.waiting(name).first()) is None:
        return False
    with locks.exclusive("worker", holder):
        if attempt := queue.claim(job, holder):
            try:
                (runner.run_here if queue.TASKS[job.task].light else runner.run)(attempt)
            except KeyboardInterrupt:
                with suppress(Error):
                    attempt.give_back()  # another worker goes on with it, or this one later
                raise
    return True


def _do_chores(chores: list[Callable[[], None]]) -> None:
    close_old_connections()
    for chore in chores:
        try:
            chore()
        except Exception as error:
            if outage(error) == "database":
                raise
            logger.exception("%s failed", chore.__name__)


def main(name: str) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        end_with_parent()
        set_up()
        if settings.CELERY_BROKER_URL:
            from crowdspan.jobs.broker import Bell

            stack.callback((bell := Bell(name)).close)
            work(name, lambda: bell.wait(ROUND))
        else:
            work(name, lambda: time.sleep(IDLE))


if __name__ == "__main__":
    main(*sys.argv[1:])
