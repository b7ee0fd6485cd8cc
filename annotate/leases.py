"""Handing an annotator their next document: rework first, then training or gold, then work."""

from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotate.members import annotator_of
from annotate.messages import Message, Refusal
from annotate.models import Annotator, Answer, Document, Label, Lease, Project
from annotate.models.answers import Purpose
from annotate.models.assignment import Assignment, Rework
from annotate.models.documents import UNSETTLED
from annotate.onboarding import course, guidelines
from annotate.places import (
    ON_GOLD,
    close_expired,
    lock_annotator,
    lock_document,
    take_place,
)
from annotate.policies import plan, target, target_of
from annotate.quotas import quota_is_taken
from crowdspan.accounts.models import User
from crowdspan.prepared import insert, prepared
from crowdspan.writers import queued

Choice = tuple[Document, str]  # and the purpose
Candidates = prepared[[int, int, int], Document]


class Paused(Refusal):
    """Work has been stopped for this annotator."""


def next_lease(*, project: Project, user: User, prefetch: bool = False) -> Lease | None:
    """The user's open lease, or a new one; with `prefetch`, their second. None if there is none.

    Someone who is paused, or whose answers are left out, gets no new lease and no more time.
    """
    if project.archived:
        return None
    annotator = annotator_of(project, user)
    close_expired()
    if lease := _lease(project, annotator, _first_unlocked, prefetch):
        return lease
    # If every candidate is locked, some may still have a place: wait and see. A row that turns
    # out full stays locked, so waiting needs a fresh transaction and the one order of locks.
    if not any_waiting(project, annotator):
        return None
    return _lease(project, annotator, _first_by_id, prefetch)


def any_waiting(project: Project, annotator: Annotator) -> bool:
    return bool(_first(project.pk, project.overlap, annotator.pk))


def waiting_for(project: int, overlap: int, annotator: int) -> QuerySet[Document]:
    """The documents with a free place that this annotator could take, started ones first."""
    theirs = {"document": OuterRef("pk"), "annotator": annotator}
    # Not `~Exists`: PostgreSQL makes that a join, which may read all their answers for each row.
    answered = Answer.objects.filter(**theirs).values("current")
    leased = Lease.objects.filter(is_open=True, **theirs).values("is_open")
    return Document.objects.filter(
        UNSETTLED,
        ~Coalesce(Subquery(answered[:1]), Subquery(leased[:1]), False),
        project=project,
        split=Document.Split.CROWD,
        places_taken__lt=overlap,
    ).order_by("-places_taken", "turn", "pk")


@prepared
def _first(project: int, overlap: int, annotator: int) -> QuerySet[Document, tuple[int]]:
    """In order, or PostgreSQL may hope to come across one by reading the whole table."""
    return waiting_for(project, overlap, annotator).values_list("pk")[:1]


@prepared
def _first_unlocked(project: int, overlap: int, annotator: int) -> QuerySet[Document]:
    waiting = waiting_for(project, overlap, annotator)
    return waiting.select_for_update(no_key=True, skip_locked=True)[:1]


@prepared
def _first_by_id(project: int, overlap: int, annotator: int) -> QuerySet[Document]:
    """By an expression, or it would walk the primary key through all the finished ones."""
    waiting = waiting_for(project, overlap, annotator).order_by(F("pk") + 0)
    return waiting.select_for_update(no_key=True)[:1]


def rework_for(project: Project, annotator: Annotator) -> QuerySet[Rework]:
    """What they have to redo: its place is kept for them, or is still free.

    Overdue gold goes when any of their work has gone, or it could be all that is left.
    """
    pending = annotator.reworks.filter(Rework.PENDING, document__dropped=False)
    own = Document.objects.filter(pk=OuterRef("document"))
    free = Exists(own.filter(places_taken__lt=target(project)))
    lost = Exists(pending.filter(~ON_GOLD, ~free, state=Rework.State.OVERDUE))
    offered = Q(state=Rework.State.HOLDING) | (free & ~ON_GOLD) | (ON_GOLD & ~lost)
    return pending.filter(offered).order_by("pk")


@queued()
def _lease(
    project: Project, annotator: Annotator, candidates: Candidates, prefetch: bool
) -> Lease | None:
    annotator = lock_annotator(annotator.pk)
    stopped = annotator.paused or annotator.excluded
    expires = timezone.now() + timedelta(minutes=project.lease_minutes)
    held = _held(annotator.pk)
    if len(held) > prefetch:
        lease = held[prefetch]
        if not stopped:
            lease.expires = expires
            lease.save(update_fields=["expires"])
        return lease
    if stopped:
        raise Paused(
            Message(
                "paused",
                "Your work in this project is paused, so you get no new documents for now. "
                "Everything that you sent is kept.",
            )
        )
    in_hand = [lease.document_id for lease in held]
    asked = bool(_some_rework(annotator.pk))  # seldom, and cheaper to ask
    if redo := asked and rework_for(project, annotator).exclude(document__in=in_hand).first():
        choice = _take_rework(project, redo, expires)
    else:
        choice = _choose(project, annotator, candidates)
    if choice is None:
        return None
    lease = Lease(
        document=choice[0],
        purpose=choice[1],
        annotator=annotator,
        expires=expires,
        guideline=guidelines.current_version(project),
        retired=[pk for (pk,) in _retired(project.pk)],
    )
    insert(lease)
    return lease


def _take_rework(project: Project, redo: Rework, expires: datetime) -> Choice | None:
    """None if its place went while the lock was awaited."""
    document = lock_document(redo.document_id)
    redo.refresh_from_db()
    is_gold = Rework.objects.filter(ON_GOLD, pk=redo.pk).exists()
    if redo.state == Rework.State.OVERDUE and not is_gold:
        if document.places_taken >= target_of(project, document):
            return None
        take_place(document)
    redo.state, redo.due = Rework.State.HOLDING, max(redo.due, expires)
    redo.save(update_fields=["state", "due"])
    return document, Purpose.GOLD if is_gold else Purpose.WORK


def _choose(project: Project, annotator: Annotator, candidates: Candidates) -> Choice | None:
    assignment = Assignment.of(project)
    if quota_is_taken(assignment, annotator):
        return None
    if detour := course.detour(project, annotator):
        if detour.purpose == Purpose.GOLD and not any_waiting(project, annotator):
            return None
        return (detour.document, detour.purpose) if detour.document else None
    while document := candidates.first(project.pk, project.overlap, annotator.pk):
        if assignment.policy != Assignment.Policy.FIXED and (
            document.wanted is None or not assignment.applied
        ):
            # An import or a change may not have reached it yet.
            plan(assignment, [document], learn=False)
        if document.places_taken < target_of(project, document):
            take_place(document)
            return document, Purpose.WORK
    return None


@prepared
def _held(annotator: int) -> QuerySet[Lease]:
    held = Lease.objects.filter(annotator=annotator, is_open=True)
    return held.select_related("document").order_by("created")


@prepared
def _some_rework(annotator: int) -> QuerySet[Rework, tuple[int]]:
    return Rework.objects.filter(Rework.PENDING, annotator=annotator).values_list("pk")[:1]


@prepared
def _retired(project: int) -> QuerySet[Label, tuple[int]]:
    return Label.objects.filter(project=project, retired=True).values_list("pk")
