"""The crossfit task. It imports torch, so only a job's own process imports it."""

from pathlib import Path

from annotate.labels import LabelSet
from annotate.messages import Refusal
from annotate.models import Label
from annotate.refused_jobs import fail_for
from crowdspan.jobs.queue import Attempt
from learning.crossfits import store_predictions
from learning.models import Crossfit
from learning.ner.crossfit import Crossfitted, crossfit
from learning.ner.folds import CrossfitOptions, predictable
from learning.snapshots import thaw, thaw_decisions
from learning.vectors import calling_it, fetched_vectors, vectors_path


def predict_out_of_fold(
    attempt: Attempt, scratch: Path, *, marginals: bool = False
) -> Crossfitted | None:
    """A caller who compares rankers asks for the tags' `marginals`, which are not stored."""
    asked = Crossfit.objects.get(job=attempt.job_id)
    snapshot, vectors = asked.snapshot, vectors_path(asked.vectors_sha256)
    # As they were called then, so that renaming a label meanwhile does no harm.
    labels = LabelSet(Label(pk=pk, name=name) for name, pk in snapshot.labels)
    given = {**asked.options, "vectors": fetched_vectors(asked.vectors_sha256)}
    try:
        records = thaw(snapshot)
        result = crossfit(
            records,
            CrossfitOptions(**given),
            unit=snapshot.unit,
            labels=labels.names,
            decisions=thaw_decisions(asked.decisions),
            on_progress=attempt.report,
            marginals=marginals,
        )
    except Refusal as refusal:
        fail_for(attempt, calling_it(asked.options["vectors"], vectors, refusal))
        return None

    predicted = {str(record.id): result.predicted[record.text] for record in predictable(records)}
    with attempt.succeeding():
        asked.result = result.summary
        asked.save(update_fields=["result"])
        store_predictions(project=asked.project, predicted=predicted, labels=labels)
    return result
