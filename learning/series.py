"""The runs of several seeds. They share one snapshot's row, and that is all that ties them."""

from statistics import fmean, stdev
from typing import Any

from crowdspan.jobs.models import Job
from learning.models import Run
from learning.runs import all_runs


def seeds_of(run: Run) -> list[Run]:
    return list(all_runs().filter(snapshot=run.snapshot_id).order_by("pk"))


def describe_series(run: Run) -> dict[str, Any] | None:
    """None for a run of one seed. The figures are over the runs that have succeeded so far."""
    if len(runs := seeds_of(run)) == 1:
        return None
    rows = [_row(each) for each in runs]
    return {"runs": rows, **{key: _spread(rows, key) for key in ("dev_f1", "test_f1")}}


def _row(run: Run) -> dict[str, Any]:
    model = run.trained_model if run.job.status == Job.Status.SUCCEEDED else None
    scores = model.result if model else {}
    return {
        "id": run.pk,
        "seed": run.options["seed"],
        "status": run.job.status,
        "worker": run.job.worker,
        "model": model and model.version,
        "active": bool(model and model.active),
        **{f"{split}_f1": (scores.get(split) or {}).get("f1") for split in ("dev", "test")},
    }


def _spread(rows: list[dict[str, Any]], key: str) -> dict[str, float | None]:
    found = [row[key] for row in rows if row[key] is not None]
    return {"mean": fmean(found) if found else None, "sd": stdev(found) if found[1:] else None}
