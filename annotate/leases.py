"""Handing each document to exactly k different annotators.

A document has k places. A counted answer or an open lease takes one, and both change only
while the document's row is locked. SQLite has no row locks, but admits one writer at a time.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotate.members import annotator_of
from annotate.models import Annotator, Answer, Document, Lease, Project
from annotate.models.answers import Purpose
from crowdspan.accounts.models import User


def next_lease(*, project: Project, user: User, prefetch: bool = False) -> Lease | None:
    """The user's open lease, or a new one; with `prefetch`, their second. None if all is done."""
    annotator = annotator_of(project, user)
    close_expired(project=project)
    expires = timezone.now() + timedelta(minutes=project.lease_minutes)
    with transaction.atomic():
        # One request at a time for each annotator, so that two tabs share one lease.
        Annotator.objects.select_for_update(no_key=True).get(pk=annotator.pk)
        held = annotator.leases.filter(is_open=True).select_related("document").order_by("created")
        if lease := held[int(prefetch) :].first():
            Lease.objects.filter(pk=lease.pk).update(expires=expires)
            lease.expires = expires
            return lease
        wanted = waiting_for(project, annotator).order_by("-places_taken", "pk")
        # If every candidate is locked, some may still have a place: wait and see.
        document = (
            wanted.select_for_update(no_key=True, skip_locked=True).first()
            or wanted.select_for_update(no_key=True).first()
        )
        if document is None:
            return None
        lease = Lease.objects.create(document=document, annotator=annotator, expires=expires)
        Document.objects.filter(pk=document.pk).update(places_taken=document.places_taken + 1)
        return lease


def waiting_for(project: Project, annotator: Annotator) -> QuerySet[Document]:
    """The documents with a free place that this annotator could take."""
    theirs = {"document": OuterRef("pk"), "annotator": annotator}
    return project.documents.filter(
        ~Exists(Answer.objects.filter(**theirs)),
        ~Exists(Lease.objects.filter(is_open=True, **theirs)),
        split=Document.Split.CROWD,
        places_taken__lt=project.overlap,
    )


def close_expired(*, project: Project) -> None:
    expired = Lease.objects.filter(is_open=True, expires__lte=timezone.now())
    ids = list(expired.filter(annotator__project=project).values_list("document", flat=True))
    if ids:
        with transaction.atomic():
            documents = Document.objects.filter(pk__in=ids)
            lock(documents)
            expired.filter(document__in=ids).update(is_open=False)
            recount(documents)


def lock(documents: QuerySet[Document]) -> None:
    """Always in one order, so that two bulk changes cannot wait for each other."""
    list(documents.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def recount(documents: QuerySet[Document]) -> None:
    """Rebuild the counters of documents that the caller has locked."""
    answers = _per_document(Answer.objects.filter(Answer.COUNTED))
    leases = _per_document(Lease.objects.filter(is_open=True, purpose=Purpose.WORK))
    documents.update(answer_count=answers, places_taken=answers + leases)


def _per_document(rows: QuerySet[Answer] | QuerySet[Lease]) -> Coalesce:
    counts = rows.filter(document=OuterRef("pk")).values("document").annotate(count=Count("*"))
    return Coalesce(Subquery(counts.values("count")), 0)
