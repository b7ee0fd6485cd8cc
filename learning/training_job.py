"""The training task. It imports torch, so only a job's own process imports it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotate.messages import Refusal
from annotate.refused_jobs import fail_for
from crowdspan import store
from crowdspan.jobs.queue import Attempt, Superseded
from learning.checkpoints import Mirror, remove_old_checkpoints
from learning.models import Run, TrainedModel
from learning.ner.model import Prediction
from learning.ner.options import Options
from learning.ner.plan import Plan
from learning.ner.training import train
from learning.serving.warm import as_served
from learning.snapshots import thaw, thaw_decisions
from learning.succession import Outcome
from learning.vectors import calling_it, fetched_vectors, vectors_path
from learning.versions import active_model, add_model


def train_model(attempt: Attempt, scratch: Path) -> None:
    remove_old_checkpoints()
    run = Run.objects.get(job=attempt.job_id)
    vectors = vectors_path(run.vectors_sha256)
    given = {"on": tuple(run.options["on"]), "vectors": fetched_vectors(run.vectors_sha256)}
    mirror = Mirror(run.project_id, run.pk)
    mirror.fetch()
    curve: list[dict[str, Any]] = []
    outcomes: list[Outcome] = []

    def on_progress(event: dict[str, Any]) -> None:
        if event["event"] == "epoch":
            curve.append({key: event[key] for key in ("stage", "epoch", "loss", "dev_f1")})
        attempt.report({"now": event, "curve": curve})
        mirror.send()

    def on_scored(plan: Plan, found: Mapping[str, Prediction]) -> None:
        served = {text: as_served(prediction) for text, prediction in found.items()}
        outcomes.append(Outcome(run, records, plan, served))

    def comparing(share: float) -> None:
        on_progress({"event": "step", "stage": "comparing", "done": share})

    try:
        records = thaw(run.snapshot)
        result = train(
            records,
            Options(**{**run.options, **given}),
            unit=run.snapshot.unit,
            labels=[name for name, _id in run.snapshot.labels],
            out=scratch / "model",
            on_progress=on_progress,
            checkpoints=mirror.folder,
            dictionary=[(mention, label) for mention, label in run.dictionary],
            decisions=thaw_decisions(run.decisions),
            on_scored=on_scored,
        )
    except Refusal as refusal:
        fail_for(attempt, calling_it(run.options["vectors"], vectors, refusal))
        return

    (outcome,) = outcomes
    model = TrainedModel(project=run.project, run=run, result=result)
    model.folder.parent.mkdir(exist_ok=True)
    (scratch / "model").rename(model.folder)  # under a new key, which no row names as yet
    try:
        store.keep(model.folder)
        verdict = outcome.verdict(comparing)
        while run.activate is None and verdict.rival != active_model(run.project):
            verdict = outcome.verdict(comparing)  # another seed's model has just become active
        mirror.discard()  # now, since its worker ends this process once the job has ended
        with attempt.succeeding():
            add_model(model=model, verdict=verdict)
            outcome.keep(model)
    except Superseded:
        store.discard(model.folder)
        raise
