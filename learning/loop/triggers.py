"""When retraining falls due, and starting its run.

Nothing here is on a submit's path. A worker looks between jobs, and counts from the rows.
"""

import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotate.messages import Message, Refusal
from annotate.models import Answer, Project
from annotate.refused_jobs import fail_for
from annotate.spans.records import HELD_OUT
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import Attempt, enqueue
from learning.loop.models import Retraining, Trigger
from learning.models import Run
from learning.ner.options import Options
from learning.runs import start_run

REST = timedelta(minutes=30)  # after a try that was refused, failed or was cancelled
UNHAPPY = (Job.Status.FAILED, Job.Status.CANCELLED)
SLOW_COUNT, COUNT_SHARE = (
    0.25,
    0.02,
)  # a count of more seconds gets this share of the time


class Mark(NamedTuple):
    """The last try, from which answers and hours are counted."""

    moment: datetime | None = None
    data_version: int = -1
    rest_until: datetime | None = None


class Counted(NamedTuple):
    mark: Mark
    data_version: int
    answers: int
    good_until: float


_counted: dict[tuple[int, datetime], Counted] = {}  # this worker's, by project


def options_of(stored: dict[str, Any]) -> Options:
    return Options(**{**stored, "on": tuple(stored["on"])})


def trigger_if_due(*, retraining: Retraining, claimed: bool = False) -> Trigger | None:
    """Of several callers that find it due, one wins."""
    project, last = retraining.project, triggers_of(retraining.project).first()
    if _is_training(project) or not (reason := _reason(retraining, mark_of(retraining, last))):
        return None
    with transaction.atomic():
        locked = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if locked.archived or triggers_of(project).first() != last or _is_training(project):
            return None
        return project.triggers.create(
            job=enqueue("retrain", claimed=claimed),
            reason=reason.to_json(),
            data_version=locked.data_version,
        )


def start_triggered(attempt: Attempt, scratch: Path) -> None:
    """A job of its own, since freezing a project takes time and memory."""
    trigger = Trigger.objects.get(job=attempt.job_id)
    project, run = trigger.project, None
    retraining = Retraining.objects.filter(project=project).first()
    try:
        if retraining:
            options = options_of(retraining.options)
            run = start_run(project=project, options=options, unattended=True)
    except Refusal as refusal:
        if refusal.codes not in (["nothing_new"], ["run_under_way"]):
            fail_for(attempt, refusal)
            return
    with attempt.succeeding():
        Trigger.objects.filter(pk=trigger.pk).update(run=run)


def triggers_of(project: Project) -> QuerySet[Trigger]:
    """The latest first."""
    triggers = project.triggers.select_related("job", "run__job").order_by("-pk")
    return triggers.defer("run__dictionary", "run__decisions")


def mark_of(retraining: Retraining, last: Trigger | None) -> Mark:
    """The last model's data, or a later try. New settings wipe out a try that made no model."""
    runs = Run.objects.filter(project=retraining.project, job__status=Job.Status.SUCCEEDED)
    frozen = runs.order_by("-pk").values_list("snapshot__created", "snapshot__data_version").first()
    mark = Mark(*frozen or ())
    if not last or last.job.created < max(retraining.changed, mark.moment or retraining.changed):
        return mark
    job = last.run.job if last.run else last.job
    rest_until = job.ended + REST if job.ended and job.status in UNHAPPY else None
    return Mark(last.job.created, last.data_version, rest_until)


def is_resting(mark: Mark) -> bool:
    return mark.rest_until is not None and timezone.now() < mark.rest_until


def due_at(retraining: Retraining, mark: Mark) -> datetime | None:
    if retraining.hours is None:
        return None
    return (mark.moment or retraining.changed) + timedelta(hours=retraining.hours)


def new_answers(project: Project, since: datetime | None) -> int:
    """An imported answer is as new as its import, whatever date its file gives."""
    answers = Answer.objects.filter(
        Answer.COUNTED, annotator__project=project, document__dropped=False
    ).exclude(document__split__in=HELD_OUT)
    if since:
        answers = answers.filter(Q(batch=None, created__gt=since) | Q(batch__published__gt=since))
    return answers.count()


def _is_training(project: Project) -> bool:
    under_way = Q(job__status__in=Job.UNFINISHED)
    return project.runs.filter(under_way).exists() or project.triggers.filter(under_way).exists()


def _reason(retraining: Retraining, mark: Mark) -> Message | None:
    project = retraining.project
    if project.data_version <= mark.data_version or is_resting(mark):
        return None
    if (due := due_at(retraining, mark)) and due <= timezone.now():
        return Message("on_schedule", "Its time had come, and the data had changed.")
    if retraining.answers and (count := _recent_count(project, mark)) >= retraining.answers:
        return Message("new_answers", "There were enough new answers (%(count)s).", count=count)
    return None


def _recent_count(project: Project, mark: Mark) -> int:
    """Counted again only when the data has changed, and seldom where that is slow."""
    key, began = (project.pk, project.created), time.monotonic()
    known = _counted.get(key)
    recent = known and (known.data_version == project.data_version or began < known.good_until)
    if known and recent and known.mark == mark:
        return known.answers
    count = new_answers(project, mark.moment)
    took = time.monotonic() - began
    pause = took / COUNT_SHARE if took > SLOW_COUNT else 0
    _counted[key] = Counted(mark, project.data_version, count, began + pause)
    return count
