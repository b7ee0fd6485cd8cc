"""Taking an annotator's answer."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from annotate.labels import LabelSet
from annotate.leases import lock_annotator, recount
from annotate.models import Answer, Document, Lease, Project
from annotate.spans.span import Span
from crowdspan.accounts.models import User


@transaction.atomic
def submit_answer(
    *,
    project: Project,
    user: User,
    lease_id: UUID,
    spans: Iterable[Span] = (),
    status: str = Answer.Status.SUBMITTED,
    comment: str = "",
) -> tuple[Answer, bool]:
    """The answer, and whether it is new: sending it again changes nothing.

    Work is never turned away for lateness. If its place has gone, it is kept as surplus.
    Raises `Lease.DoesNotExist` for a lease that is not this user's.
    """
    lease = Lease.objects.get(pk=lease_id, annotator__project=project, annotator__user=user)
    lock_annotator(lease.annotator_id)
    document = Document.objects.select_for_update(no_key=True).get(pk=lease.document_id)
    if earlier := document.answers.filter(annotator=lease.annotator_id).first():
        return earlier, False

    stored = LabelSet.of(project).check(spans, document.text, overlapping=project.overlapping_spans)
    now = timezone.now()
    open_leases = document.leases.filter(is_open=True)
    held_a_place = open_leases.filter(annotator=lease.annotator_id).update(is_open=False)
    rivals = 0 if held_a_place else open_leases.filter(expires__gt=now).count()
    if status == Answer.Status.SUBMITTED and document.answer_count + rivals >= project.overlap:
        status = Answer.Status.SURPLUS
    answer = Answer.objects.create(
        document=document,
        annotator_id=lease.annotator_id,
        purpose=lease.purpose,
        status=status,
        spans=stored,
        comment=comment,
        created=now,
        seconds=round((now - lease.created).total_seconds(), 1),
    )
    recount(Document.objects.filter(pk=document.pk))
    project.data_changed()
    return answer, True
