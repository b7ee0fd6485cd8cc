"""The worker that `serve` starts: it takes queued jobs one at a time."""

import os
import signal
import time
from contextlib import suppress

from django.db import close_old_connections

from crowdspan.bootstrap import set_up
from crowdspan.processes import end_with_parent

IDLE = 0.5  # seconds between looks at the queue


def work() -> None:
    from crowdspan.jobs import queue, runner

    while True:
        close_old_connections()
        queue.fail_abandoned()
        attempt = queue.claim_next()
        if attempt is None:
            time.sleep(IDLE)
            continue
        try:
            runner.run(attempt)
        except KeyboardInterrupt:
            attempt.give_back()  # it starts again with the server
            raise


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Jobs leave one core to the annotators.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
    with suppress(KeyboardInterrupt):
        end_with_parent()
        set_up()
        work()


if __name__ == "__main__":
    main()
