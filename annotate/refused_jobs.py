"""How a job ends when its work is refused."""

from annotate.messages import Refusal
from crowdspan.jobs.queue import Attempt
from crowdspan.outages import outage


def fail_for(attempt: Attempt, refusal: Refusal) -> None:
    """One that an outage caused is raised again instead, so that the job gets another try."""
    if outage(refusal):
        raise refusal
    attempt.fail([message.to_json() for message in refusal.messages])
