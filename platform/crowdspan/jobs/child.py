"""The process that does one job: `python -m crowdspan.jobs.child JOB ATTEMPT SCRATCH`."""

import os
import sys
from pathlib import Path

from crowdspan.bootstrap import set_up
from crowdspan.processes import end_with_parent


def main(job_id: str, number: str, scratch: str) -> None:
    end_with_parent()
    set_up()
    from crowdspan.jobs.queue import Attempt
    from crowdspan.jobs.runner import note_setback, perform
    from crowdspan.outages import outage

    attempt = Attempt(int(job_id), int(number))
    try:
        perform(attempt, Path(scratch))
    except Exception as cause:
        if not outage(cause):
            raise
        note_setback(attempt, cause)
        sys.exit(os.EX_TEMPFAIL)


if __name__ == "__main__":
    main(*sys.argv[1:])
