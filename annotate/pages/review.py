"""The review queue: its page, and the steps that the page's script takes."""

from typing import Any

from django.contrib.auth.decorators import login_not_required, login_required
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate import changesets, corrections, coverage, review
from annotate.api.base import Input, ProjectView
from annotate.api.shapes import SpanSerializer
from annotate.labels import LabelSet
from annotate.messages import Refusal
from annotate.models import CorrectionSet, Document, Role
from annotate.pages.base import ProjectRequest, project_page
from annotate.pages.stack import stacked, stored_labels
from annotate.pages.workspace import marker_setup
from annotate.report_jobs import latest
from annotate.spans.span import Span

ORDERS = {
    "doubt": (_("Least certain first"), _("The most expected errors for the reading they take.")),
    "mentions": (
        _("Most disputed mentions"),
        _("Each document settles as many open disputes as one can."),
    ),
    "random": (
        _("Random sample"),
        _("A fair sample of the corpus: review these for dev and test."),
    ),
    "corrections": (
        _("The model's corrections"),
        _("Where a model that trained on these labels is sure that they are wrong."),
    ),
}


@login_not_required
def queue(request: HttpRequest, slug: str) -> HttpResponse:
    """A step from someone who has been signed out gets 401, and not the sign-in page."""
    view: Any = Step.as_view() if request.method == "POST" else _page
    return view(request, slug=slug)


@login_required
@project_page(Role.REVIEWER)
def _page(request: ProjectRequest) -> HttpResponse:
    project = request.project
    answered = project.documents.filter(answer_count__gt=0).exists()
    order = request.GET.get("order", "doubt" if answered else "mentions")
    if order not in ORDERS:
        raise BadRequest
    needed = review.reports_behind(order)[-1]
    report = latest(project=project, name=needed, rest=review.RESTS[needed])
    context = {
        # An older report will do, unannounced. Only the first is waited for.
        "latest": None if report.stored else report,
        "orders": ORDERS,
        "order": order,
        "meaning": ORDERS[order][1],
        "setup": {**marker_setup(project, LabelSet.of(project)), "order": order},
    }
    return render(request, "annotate/review.html", context)


def _row_id() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**63 - 1)


class Asked(Input):
    step = serializers.ChoiceField(["take", "open", "accept", "skip", "unskip", "learn"])


class OnQueue(Asked):
    order = serializers.ChoiceField(review.ORDERS)
    holding = serializers.ListField(child=_row_id(), default=list, max_length=500)


class OnDocument(Asked):
    document = _row_id()


class Acceptance(OnDocument):
    spans = SpanSerializer(many=True)
    seen = serializers.CharField()


class Step(ProjectView):
    role = Role.REVIEWER

    def post(self, request: Request, slug: str) -> Response:
        step = request.data.get("step") if isinstance(request.data, dict) else None
        shapes = {"accept": Acceptance, "open": OnDocument, "skip": OnDocument}
        asked = shapes.get(str(step), OnQueue).parse(request.data)
        if "document" in asked:
            asked["document"] = get_object_or_404(self.project.documents, pk=asked["document"])
        return Response(getattr(self, f"_{asked.pop('step')}")(**asked))

    def _take(self, order: str, holding: list[int]) -> dict[str, Any]:
        document = review.take(project=self.project, user=self.user, order=order, holding=holding)
        task = document and self._task(document)
        if document and task and order == "mentions":
            task["settles"] = coverage.cover_of(self.project).documents.get(document.key, [])
        return {"task": task, "tally": review.tally(self.project, self.user)._asdict()}

    def _open(self, document: Document) -> dict[str, Any]:
        return {"task": self._task(document)}

    def _accept(self, document: Document, spans: list[Any], seen: str) -> dict[str, Any]:
        try:
            marked = [Span(**span) for span in spans]
            review.accept(document=document, user=self.user, spans=marked, seen=seen)
        except Refusal as refusal:
            if refusal.codes != ["changed_meanwhile"]:
                raise
            document.refresh_from_db()
            theirs = stored_labels(document, LabelSet.of(self.project))
            return {"conflict": {**theirs, "seen": changesets.fingerprint(document)}}
        return {"conflict": None}

    def _skip(self, document: Document) -> dict[str, Any]:
        review.skip(document=document, user=self.user)
        return {}

    def _unskip(self, order: str, holding: list[int]) -> dict[str, Any]:
        review.bring_back_skipped(project=self.project, user=self.user)
        return {}

    def _learn(self, order: str, holding: list[int]) -> dict[str, Any]:
        review.keep_learning(project=self.project, order=order)
        return {}

    def _task(self, document: Document) -> dict[str, Any]:
        project, remark = self.project, ""
        if project.documents.filter(review.awaits_answers(project), pk=document.pk).exists():
            counts = {"count": document.answer_count, "wanted": project.overlap}
            remark = gettext("Still being answered: %(count)s of %(wanted)s") % counts
        url = reverse("document", args=[project.slug, document.pk])
        labels = LabelSet.of(project)
        task: dict[str, Any] = {
            **stacked(document, labels),
            "url": url,
            "remark": remark,
            "offer": None,
        }
        row = CorrectionSet.objects.filter(document=document).first()
        if row and not document.trusted:
            task["offer"] = corrections.offer(row, [Span(**s) for s in task["spans"]], labels)
        return task
