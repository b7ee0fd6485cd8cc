"""The reports on a project, each computed once for each version of its data."""

from collections.abc import Callable
from typing import Any

from annotate.corpus import Corpus
from annotate.models import Project, Report
from annotate.quality.agreement import agreement
from annotate.quality.inconsistencies import inconsistencies
from annotate.quality.workers import workers
from annotate.wording import worded_json

Data = dict[str, Any]

REPORTS: dict[str, Callable[..., Data]] = {
    "agreement": agreement,
    "inconsistencies": inconsistencies,
    "workers": workers,
}
# Raise this when a report's keys or arithmetic change, so that stored ones are computed again.
EDITION = 1


def dated(project: Project, name: str, compute: Callable[[Corpus], Data]) -> Data:
    """What `compute` gave for the project's present data."""
    name = f"{name}/{EDITION}"
    project.refresh_from_db(fields=["data_version"])
    stored = project.reports.filter(name=name, data_version=project.data_version).first()
    if stored is None:
        corpus = Corpus(project)
        stored, _ = Report.objects.update_or_create(
            project=project,
            name=name,
            defaults={"data_version": corpus.data_version, "data": compute(corpus)},
        )
    return {**stored.data, "data_version": stored.data_version}


def report(*, project: Project, name: str) -> Data:
    """Whole, with its reasons in the reader's language."""
    data = dated(
        project, name, lambda c: REPORTS[name](c.records, unit=c.unit, labels=c.labels.names)
    )
    for part in (data, *data.get("pairs", ())):
        if part.get("reason"):
            part["reason"] = worded_json(part["reason"])
    return data
