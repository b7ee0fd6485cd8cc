"""Freeing space: old models, and files that nothing needs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from annotate.messages import Message, Refusal
from annotate.models import Project
from crowdspan import store
from crowdspan.jobs.models import Job
from crowdspan.jobs.turns import in_turns
from crowdspan.upkeep import named
from crowdspan.upkeep.backup import holding_files
from crowdspan.upkeep.migrating import automatic_backups
from learning.checkpoints import LIFE
from learning.models import Exposure, Prediction, TrainedModel
from learning.versions import old_models, retire_models

KEEP = 5  # models in each project
BACKUPS = 3  # automatic ones
# A file is written before its row, and a snapshot is written again by each run that shares it.
GRACE = timedelta(days=1)
MOST_DAYS = 36_500


@dataclass
class Pruned:
    models: list[dict[str, Any]] = field(default_factory=list)
    predictions: int = 0
    files: list[dict[str, Any]] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)


def prune(
    *, project: Project | None = None, keep: int = KEEP, days: int = 0, dry_run: bool = False
) -> Pruned:
    """With a project, only its models and their inputs. If it is cut short, the next goes on."""
    if keep < 0 or not 0 <= days <= MOST_DAYS:
        raise Refusal(
            Message(
                "bad_pruning",
                "--keep must be 0 or more, and --older-than from 0 to %(most)s.",
                most=MOST_DAYS,
            )
        )
    pruned, before = Pruned(), timezone.now() - timedelta(days=days)
    projects = Project.objects.filter(pk=project.pk) if project else Project.objects.order_by("pk")
    with holding_files():
        chosen = []
        for each in projects:
            choose = old_models if dry_run else retire_models
            models = choose(project=each, keep=keep, before=before)
            pruned.models += [{"project": each.slug, "model": m.version} for m in models]
            chosen += [model.pk for model in models]
        gone = TrainedModel.objects.filter(Q(pk__in=chosen) | ~Q(pruned=None), project__in=projects)
        pruned.predictions = Prediction.objects.filter(model__in=gone).count()
        if not dry_run:
            _delete_rows(gone)
        needed = named.needed_files(apps, without=chosen)
        for kind, path in _unneeded(project, gone, needed, pruned.notices):
            name = path.relative_to(settings.HOME).as_posix()
            pruned.files.append({"kind": kind, "path": name, "bytes": _size(path)})
            if not dry_run:
                is_local = kind in ("copy", "scratch", "backup")
                (store.discard_here if is_local else store.discard)(path)
    return pruned


def _delete_rows(models: QuerySet[TrainedModel]) -> None:
    predictions = Prediction.objects.filter(model__in=list(models.values_list("pk", flat=True)))
    in_turns(predictions, lambda ids: Prediction.objects.filter(pk__in=ids).delete())
    Exposure.objects.filter(model__in=models).delete()


def _unneeded(
    project: Project | None, gone: QuerySet[TrainedModel], needed: set[Path], notices: list[Message]
) -> Iterator[tuple[str, Path]]:
    settled, folders = timezone.now() - GRACE, {model.folder for model in gone.defer("result")}
    inputs: set[Path] = set()
    for model in named.job_models(apps):
        rows = model._base_manager.all()
        inputs |= named.inputs_of(rows.filter(project=project) if project else rows)
    # With the wrong DATABASE_URL, or none, every file would look like nobody's.
    trusted = Project.objects.exists()
    originals = {path for name in named.FOLDERS for path in store.listed(settings.HOME / name)}
    if originals and not trusted:
        notices.append(
            Message(
                "files_without_projects",
                "There are files of models or runs, but the database has no project. They were "
                "left alone. Check DATABASE_URL.",
            )
        )
    taken = set()
    for path in sorted(originals - needed) if trusted else ():
        if path in folders:
            kind = "model"
        elif (path in inputs or not project) and _is_before(store.written(path), settled):
            kind = "input" if path in inputs else "orphan"
        else:
            continue
        taken.add(path)
        yield kind, path
    if project:
        return
    if store.is_shared() and trusted:
        yield from (("copy", path) for path in _copies(needed, originals) if path not in taken)
    yield from _leftovers()


def _copies(needed: set[Path], originals: set[Path]) -> Iterator[Path]:
    """Never of an active model, nor of a needed file that the shared storage lacks."""
    served = {model.folder for model in TrainedModel.objects.filter(active=True).defer("result")}
    for path in sorted(path for name in named.FOLDERS for path in settings.HOME.glob(f"{name}/*")):
        spare = path not in needed or (path in originals and store.exists(path))
        if spare and path not in served and _is_before(store.written_here(path), _quiet_since()):
            yield path


def _leftovers() -> Iterator[tuple[str, Path]]:
    expired = timezone.now() - timedelta(seconds=LIFE)
    originals = [
        p for each in store.listed(settings.HOME / "checkpoints") for p in store.listed(each)
    ]
    for path in originals:
        if _is_before(store.written(path), expired):
            yield "checkpoint", path
    for path in sorted(set(settings.HOME.glob("checkpoints/*/*")).difference(originals)):
        if _is_before(store.written_here(path), expired):
            yield "copy", path
    for pattern in ("scratch/*", "backups/.partial-*"):
        for path in sorted(settings.HOME.glob(pattern)):
            if _is_before(store.written_here(path), _quiet_since()):
                yield "scratch", path
    yield from (("backup", path) for path in automatic_backups()[:-BACKUPS])


def _quiet_since() -> datetime:
    """A run may leave its files untouched for days."""
    running = Job.objects.filter(status=Job.Status.RUNNING)
    return (running.aggregate(first=Min("started"))["first"] or timezone.now()) - GRACE


def _is_before(moment: datetime | None, limit: datetime) -> bool:
    return moment is not None and moment < limit


def _size(path: Path) -> int:
    """On this machine."""
    with suppress(FileNotFoundError):
        return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())
    return 0
