from crowdspan.jobs import queue


def claim_next(name=None):
    """As a worker of that queue would, or of any."""
    job = queue.waiting(name).first()
    return queue.claim(job) if job else None
