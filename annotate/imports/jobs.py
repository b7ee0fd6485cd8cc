"""Imports, dry runs and undoings as jobs: starting, doing and cancelling them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from annotate.formats.intake import Intake, Reading
from annotate.imports import undoing, uploads
from annotate.imports.bulk import importing_alone
from annotate.imports.importer import carry_out, rehearse
from annotate.imports.incoming import Incoming
from annotate.imports.recovery import close, settle
from annotate.imports.watch import Watch
from annotate.messages import Message, Refusal
from annotate.models import Batch, Event, Project
from annotate.models.imports import Upload
from annotate.models.projects import IMPORT_BUSY
from annotate.refused_jobs import fail_for
from crowdspan.accounts.models import User
from crowdspan.jobs import queue, runner
from crowdspan.jobs.locks import Busy, give_up
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import Attempt

State = Batch.State
# Up to here it takes a fraction of a second, and a page need not queue it behind a report.
SMALL_UPLOAD, SMALL_IMPORT = 100_000, 2_000  # bytes; documents


def start_import(
    *,
    project: Project,
    user: User | None,
    upload: Upload,
    reading: Reading,
    labels: Sequence[str] = (),
    dry_run: bool = False,
    keep_upload: bool = False,
    small_at_once: bool = False,
) -> Batch:
    """It is queued; or, with `small_at_once`, done here and now if that is quick."""
    asked = {"names": upload.names, "reading": asdict(reading), "labels": list(labels)}
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk).check_open()
        others = project.batches.filter(state__in=Batch.UNFINISHED)
        here = small_at_once and upload.size <= SMALL_UPLOAD and not others.exists()
        job = queue.enqueue("import", claimed=here)
        batch = project.batches.create(
            user=user,
            job=job,
            upload=upload,
            dry_run=dry_run,
            asked={**asked, "keep_upload": keep_upload},
        )
    if here:
        runner.run_here(Attempt(job.pk, job.attempt))
        _clear_up(batch)
        batch.refresh_from_db()
    return batch


def do_import(attempt: Attempt, scratch: Path) -> None:
    batch, watch = Batch.objects.get(job=attempt.job_id), Watch(attempt)
    try:
        if batch.state in Batch.UNDER_WAY:  # the server was stopped in an earlier attempt
            _settle(batch, watch)
        if batch.state == State.WAITING and batch.upload:
            files = uploads.fetched(batch.upload, scratch)
            _import(batch, Incoming(Intake(files, Reading(**batch.asked["reading"])), watch), watch)
    except Refusal as refusal:
        fail_for(attempt, refusal)
        _clear_up(batch)
    except queue.Superseded:
        _clear_up(batch)


def _import(batch: Batch, incoming: Incoming, watch: Watch) -> None:
    project, labels = batch.project, batch.asked["labels"]
    if batch.dry_run or incoming.faults.messages:
        summary = rehearse(project=project, incoming=incoming, labels=labels, watch=watch)
        assert watch.attempt
        with watch.attempt.succeeding():
            batch.change(summary=summary, state=State.CLOSED)
        uploads.release(batch)
        return
    with importing_alone(project, lambda: watch("waiting")):
        settle(project)
        if not Batch.objects.filter(pk=batch.pk, state=State.WAITING).update(state=State.STAGING):
            raise queue.Superseded
        carry_out(batch, incoming, labels, {}, watch)


def _settle(batch: Batch, watch: Watch) -> None:
    with importing_alone(batch.project):
        settle(batch.project, watch)
    batch.refresh_from_db()


def _clear_up(batch: Batch) -> None:
    """At once, as the worker's next round would."""
    left = Batch.objects.filter(pk=batch.pk).exclude(job__status__in=Job.UNFINISHED)
    if left.filter(state=State.WAITING).exists():
        close(batch)
    elif left.filter(state=State.STAGING).exists():
        with importing_alone(batch.project):
            settle(batch.project)


def cancel_import(*, batch: Batch) -> None:
    """Its process notices within a second, and removes what it has staged."""
    with transaction.atomic():
        locked = Batch.objects.select_for_update(no_key=True).get(pk=batch.pk)
        undecided = locked.state in (State.WAITING, State.STAGING)
        if not (undecided and locked.job_id and queue.cancel(locked.job_id)):
            raise Refusal(
                Message(
                    "import_not_cancellable",
                    "It is too late to cancel import %(id)s. Once it has ended, it can be undone.",
                    id=batch.pk,
                )
            )
        if locked.state == State.WAITING:
            locked.change(state=State.CLOSED)
    uploads.release(locked)
    batch.refresh_from_db()


def undo_import(*, batch: Batch, user: User | None = None, watch: Watch | None = None) -> Batch:
    """It is queued. With a `watch`, it is done here and now."""
    project = batch.project
    try:
        with importing_alone(project, give_up):
            if watch:
                settle(project)
            elif project.batches.filter(state__in=Batch.UNDER_WAY).exists():
                raise Busy
            batch.refresh_from_db()
            undoing.check(batch)
            _decide_undo(batch, user, claimed=watch is not None)
            if watch and batch.job:
                watch.attempt = Attempt(batch.job.pk, batch.job.attempt)
                with runner.beating(watch.attempt):
                    settle(project, watch)
                batch.refresh_from_db()
    except Busy:
        raise Refusal(IMPORT_BUSY) from None
    return batch


@transaction.atomic
def _decide_undo(batch: Batch, user: User | None, *, claimed: bool) -> None:
    if batch.job_id:
        Job.objects.filter(pk=batch.job_id).delete()
    undone = {**(batch.undone or undoing.blank()), "when": timezone.now().isoformat()}
    job = queue.enqueue("undo_import", claimed=claimed)
    batch.change(state=State.UNDOING, job=job, undone=undone)
    message = Message("import_undone", "Undid import %(id)s.", id=batch.pk)
    batch.project.events.create(user=user, kind=Event.Kind.IMPORTS, message=message.to_json())
    batch.project.data_changed()


def do_undo(attempt: Attempt, scratch: Path) -> None:
    _settle(Batch.objects.get(job=attempt.job_id), Watch(attempt))
