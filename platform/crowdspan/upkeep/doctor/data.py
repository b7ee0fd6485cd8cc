"""Checks of the database, and of what its rows say."""

from datetime import timedelta

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.messages import Refusal
from annotate.wording import joined, worded
from crowdspan import store
from crowdspan.jobs import queue
from crowdspan.jobs.models import Job
from crowdspan.jobs.sweeping import SILENCE
from crowdspan.upkeep import migrating, named, schema
from crowdspan.upkeep.counters import miscounted
from crowdspan.upkeep.doctor.findings import FAULT, OK, SKIPPED, WARNING, Finding
from learning.models import TrainedModel
from learning.ner.archive import MANIFEST, VOCABULARY, WEIGHTS

WAITING = timedelta(minutes=2)  # with no job running in its queue
SHOWN = 5


def database() -> Finding:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SHOW transaction_read_only")
            if cursor.fetchone()[0] == "on":
                advice = _("Point DATABASE_URL at the primary server.")
                return Finding(FAULT, _("The database can only be read."), advice)
        elif not connection.in_atomic_block:
            cursor.execute("BEGIN IMMEDIATE")
            cursor.execute("ROLLBACK")
    number = ".".join(map(str, connection.get_database_version()))
    return Finding(OK, f"{connection.display_name} {number}: {connection.settings_dict['NAME']}")


def migrations() -> Finding:
    try:
        pending = migrating.pending()
    except Refusal as refusal:
        return Finding(FAULT, joined(worded(refusal.messages)), _("Upgrade crowdspan."))
    if not schema.applied():
        return Finding(
            WARNING,
            _("The database is empty."),
            _("Unless this install is new, check CROWDSPAN_HOME and DATABASE_URL."),
        )
    if pending:
        return Finding(
            WARNING,
            _("Migrations that have yet to be applied: %s.") % len(pending),
            _("The next command, such as serve, backs the database up and applies them."),
        )
    return Finding(OK, _("All are applied."))


def integrity() -> Finding:
    if connection.vendor != "sqlite":
        return Finding(SKIPPED, _("It is only for SQLite."))
    with connection.cursor() as cursor:
        (verdict,) = cursor.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict == "ok" and (row := cursor.execute("PRAGMA foreign_key_check").fetchone()):
            verdict = _("A row of %s refers to one that is gone.") % row[0]
    if verdict == "ok":
        return Finding(OK, _("Its pages, indexes and references are sound."))
    advice = _("Stop the server, and restore the latest backup into a new install.")
    return Finding(FAULT, " ".join(verdict.split()), advice)


def jobs() -> Finding:
    now, advice = timezone.now(), _("Start “crowdspan serve”, or a worker for each queue.")
    running = Job.objects.filter(status=Job.Status.RUNNING)
    waiting = Job.objects.filter(status=Job.Status.QUEUED)
    if silent := running.filter(heartbeat__lt=now - SILENCE).count():
        return Finding(FAULT, _("Running jobs whose worker has gone silent: %s.") % silent, advice)
    for name in queue.QUEUES:
        own = Q(task__in=[key for key, task in queue.TASKS.items() if task.queue == name])
        late = queue.waiting(name).filter(created__lt=now - WAITING).exclude(due__gt=now - WAITING)
        busy = Job.objects.filter(own, Q(status=Job.Status.RUNNING) | Q(ended__gt=now - WAITING))
        if late.exists() and not busy.exists():
            told = _("No worker takes the jobs that wait in the %(queue)s queue: %(count)s.")
            return Finding(FAULT, told % {"queue": name, "count": late.count()}, advice)
    counts = {"running": running.count(), "waiting": waiting.count()}
    return Finding(OK, _("Running: %(running)s. Waiting: %(waiting)s.") % counts)


def files() -> Finding:
    needed = named.needed_files(apps)
    models = {m.folder: m for m in TrainedModel.kept.select_related("project").defer("result")}
    lost = [
        f"{model.project.slug}/{model.version}"
        for folder, model in models.items()
        if not all(
            map(store.exists, [folder, *(folder / n for n in (MANIFEST, VOCABULARY, WEIGHTS))])
        )
    ]
    others = sorted(path for path in needed - models.keys() if not store.exists(path))
    lost += [path.relative_to(settings.HOME).as_posix() for path in others]
    if lost:
        told = {"count": len(lost), "names": ", ".join(lost[:SHOWN])}
        return Finding(
            FAULT,
            _("Models, snapshots or vectors that are missing: %(count)s (%(names)s).") % told,
            _("Check CROWDSPAN_STORAGE_URL. Or copy them from a backup, or prune those models."),
        )
    return Finding(OK, _("Models, snapshots and vectors that are in place: %s.") % len(needed))


def counters() -> Finding:
    if found := dict(miscounted().values_list("project__slug").annotate(Count("pk"))):
        told = {"count": sum(found.values()), "names": ", ".join(sorted(found))}
        return Finding(
            FAULT,
            _("Documents whose counters are wrong: %(count)s (%(names)s).") % told,
            _("Run “crowdspan doctor --recount”. No answer is lost."),
        )
    return Finding(OK, _("They agree with the answers and leases."))
