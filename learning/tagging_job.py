"""The task that predicts one part. It imports torch, so only a job's own process imports it."""

from pathlib import Path

from annotate.messages import Refusal
from annotate.refused_jobs import fail_for
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import Attempt
from learning.loop.reading import load, parts_of
from learning.models import TrainedModel
from learning.predictions import kept_predictions
from learning.serving.warm import as_served
from learning.tagging import untagged


def tag(attempt: Attempt, scratch: Path) -> None:
    """A prediction is true of its model whoever stores it, so it needs no fence."""
    asked = Job.objects.get(pk=attempt.job_id).arguments
    if model := TrainedModel.objects.filter(key=asked["model"]).first():  # else it was deleted
        try:
            network = load(model)
        except Refusal as refusal:
            fail_for(attempt, refusal)
            return
        left = untagged(model, asked["split"]).filter(pk__range=(asked["first"], asked["last"]))
        done, total = 0, left.count()
        for documents in parts_of(network, left):
            kept_predictions(
                model, documents, lambda texts: list(map(as_served, network.predict(texts)))
            )
            done += len(documents)
            attempt.report({"share": done / total})
    with attempt.succeeding():
        pass
