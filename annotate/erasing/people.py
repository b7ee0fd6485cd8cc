"""Who is meant, and erasing them from the install."""

from collections import Counter
from contextlib import ExitStack
from secrets import token_hex
from typing import Any, NamedTuple

from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.utils import timezone

from annotate import audit
from annotate.archive import jobs_of
from annotate.erasing import traces
from annotate.erasing.renaming import Renaming
from annotate.hooks import hooks
from annotate.imports import uploads
from annotate.imports.bulk import importing_alone
from annotate.messages import Message, Refusal
from annotate.models import Annotator, Event, Project
from annotate.models.outside import OutsideWorker
from annotate.models.projects import IMPORT_BUSY
from annotate.models.reviews import ReviewLease
from annotate.outside.codes import new_code
from annotate.outside.links import lock_links
from annotate.trail import people_in
from annotate.wording import worded_json
from annotate.workers import find_annotator
from crowdspan.accounts import people
from crowdspan.accounts.models import ERASED, User
from crowdspan.jobs.models import Job

LAST_ADMIN = Message("last_admin", "This is the last admin. Make someone else an admin first.")
NOT_COMPACTED = Message(
    "not_compacted",
    "The database's file was busy or the disk is full, so unused parts of the file may still "
    "hold the name. Run VACUUM on it.",
)


class Person(NamedTuple):
    name: str
    user: User | None
    annotators: list[Annotator]

    @classmethod
    def of(cls, who: User | Annotator) -> "Person":
        """An annotator who signs in is one person in all their projects."""
        if isinstance(who, User):
            return cls(who.username, who, list(Annotator.objects.filter(user=who).order_by("pk")))
        return cls.of(who.user) if who.user else cls(who.name, None, [who])

    def projects(self) -> list[Project]:
        """Those that they work in, or ever did."""
        found = Q(pk__in=[annotator.project_id for annotator in self.annotators])
        if not self.user:
            return list(Project.objects.filter(found))
        named = Event.objects.filter(kind=Event.Kind.MEMBERS, message__params__name=self.name)
        found |= Q(pk__in=self.user.memberships.values("project"))
        found |= Q(pk__in=named.values("project"))
        member = set(Project.objects.filter(found).values_list("pk", flat=True))
        return [
            project
            for project in Project.objects.order_by("pk")
            if project.pk in member or people_in(project).filter(pk=self.user.pk).exists()
        ]

    def names(self) -> set[str]:
        workers = OutsideWorker.objects.filter(annotator__in=self.annotators)
        named = (annotator.name for annotator in self.annotators)
        return {self.name, *named, *workers.values_list("worker_id", flat=True)}


def find_person(name: str, project: Project | None = None) -> Person:
    """An account; or, in a project, an annotator or an outside worker's id."""
    if project:
        workers = project.outside_workers.filter(worker_id=name)
        found = list(workers.values_list("annotator__name", flat=True))
        if project.annotators.filter(name=name).exists():
            found = [name]
        if len(found) > 1:
            names = ", ".join(found)
            raise Refusal(
                Message("ambiguous", "Several have this id. Name one: %(names)s.", names=names)
            )
        return Person.of(find_annotator(project, found[0] if found else name))
    if user := User.objects.filter(username=User.normalize_username(name)).first():
        return Person.of(user)
    raise Refusal(
        Message(
            "unknown_person",
            "There is no account “%(name)s”. For an imported annotator or an outside worker, "
            "name the project too.",
            name=name,
        )
    )


def erase(*, person: Person, by: User | None = None, dry_run: bool = False) -> dict[str, Any]:
    """What was changed, and what still has the name. The rows change together or not at all."""
    pseudonym, projects, names = ERASED + token_hex(4), person.projects(), person.names()
    renamings = {}
    for project in projects:
        others = project.annotators.exclude(pk__in=[a.pk for a in person.annotators])
        renamings[project] = Renaming(names, pseudonym, others.values_list("name", flat=True))
    changed = Counter(dict.fromkeys(("audit", "comments", "imports", "snapshots"), 0))
    with ExitStack() as held:
        for project in projects:
            held.enter_context(importing_alone(project, _refuse_import))
        _check_idle(projects)
        rewrites = [
            held.enter_context(rewrite(project, renamings[project], dry_run))
            for project in projects
            for rewrite in hooks().rewrites
        ]
        with transaction.atomic():
            _rename_rows(person, pseudonym)
            for project, renaming in renamings.items():
                changed.update(
                    traces.rename(project, renaming, person.name if person.user else None)
                )
                told = Message("member_erased", "Erased a person, now %(name)s.", name=pseudonym)
                audit.record(project, by, told)
                project.data_changed(even_archived=True)
                project.reports.all().delete()
            changed["snapshots"] = sum(commit() for commit in rewrites)
            _check_idle(projects)  # a run may have frozen the name meanwhile
            transaction.set_rollback(dry_run)
    notices = []
    if not dry_run:
        uploads.delete_unused(batches__project__in=projects)
        if person.user:
            uploads.delete_unused(user=person.user)
        notices = [] if _compact() else [worded_json(NOT_COMPACTED.to_json())]
    left = Counter(documents=0, guidelines=0)
    for project, renaming in renamings.items():
        left.update(traces.mentions(project, renaming))
    return {
        "pseudonym": None if dry_run else pseudonym,
        "dry_run": dry_run,
        "account": person.user is not None,
        "projects": [project.slug for project in projects],
        "answers": sum(annotator.answers.count() for annotator in person.annotators),
        "changed": dict(changed),
        "left": {**left, "annotators": _namesakes(person, Renaming(names, pseudonym))},
        "notices": notices,
    }


def _refuse_import() -> None:
    raise Refusal(IMPORT_BUSY)


def _check_idle(projects: list[Project]) -> None:
    """A job has read the name, and would write it back."""
    for project in projects:
        if (
            jobs_of(project)
            .filter(status__in=Job.UNFINISHED)
            .exclude(status=Job.Status.QUEUED, task="report")
        ):
            raise Refusal(
                Message(
                    "busy",
                    "A job is under way in %(slug)s. Wait for it, or cancel it, and then erase.",
                    slug=project.slug,
                )
            )


def _rename_rows(person: Person, pseudonym: str) -> None:
    for worker in OutsideWorker.objects.filter(annotator__in=person.annotators):
        lock_links(worker.project)
        OutsideWorker.objects.filter(pk=worker.pk).update(worker_id=pseudonym, vouched=False)
        # The platform knows who had each of these.
        worker.stints.update(study="", session="")
        worker.stints.filter(link__own_codes=True).exclude(code="").update(code=new_code())
    for annotator in person.annotators:
        Annotator.objects.filter(pk=annotator.pk).update(name=pseudonym)
        annotator.leases.filter(is_open=True).update(expires=timezone.now())
    if person.user:
        try:
            people.forget(user=person.user, pseudonym=pseudonym)
        except people.LastAdmin:
            raise Refusal(LAST_ADMIN) from None
        person.user.memberships.all().delete()
        ReviewLease.objects.filter(user=person.user).delete()


def _namesakes(person: Person, renaming: Renaming) -> list[dict[str, str]]:
    """Only whoever asked can tell whether these are the same person."""
    others = Annotator.objects.exclude(pk__in=[annotator.pk for annotator in person.annotators])
    return [
        {"project": slug, "name": name}
        for slug, name in others.order_by("pk").values_list("project__slug", "name")
        if renaming.text(name) != name
    ]


def _compact() -> bool:
    """SQLite leaves what was deleted in its file and its log, for anyone who reads the bytes."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except OperationalError:
        return False
    return not busy
