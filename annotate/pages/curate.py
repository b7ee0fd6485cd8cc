"""One document: every annotator's answer, and its curated labels to edit. And undoing changes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotate import curation
from annotate.api.shapes import SpanSerializer
from annotate.formats.native import spans_json
from annotate.labels import LabelSet
from annotate.models import Change, Changeset, Document, Role
from annotate.models.assignment import Rework
from annotate.pages.base import ProjectRequest, page_of, posted_id, project_page, showing_refusal
from annotate.pages.documents import found_documents
from annotate.pages.stack import stacked, stored_labels
from annotate.pages.undo import undo
from annotate.pages.workspace import marker_setup
from annotate.report_jobs import latest
from annotate.reports import CONSENSUS
from annotate.review import RESTS
from annotate.rework import returnable
from annotate.search import neighbours
from annotate.spans.span import Span


class ReviewForm(forms.Form):
    spans = forms.JSONField(required=False)
    split = forms.ChoiceField(choices=Document.Split.choices, required=False)
    seen = forms.CharField()


@project_page(Role.REVIEWER)
def document(request: ProjectRequest, pk: int) -> HttpResponse:
    project = request.project
    shown = get_object_or_404(project.documents, pk=pk)
    # Its neighbours in the list that led here.
    form, listed = found_documents(request)
    previous, following = neighbours(listed, shown, form.cleaned_data["order"])
    unsaved = None
    if request.method == "POST":
        unsaved, asked = _posted(request)
        with showing_refusal(request):
            curation.review(document=shown, user=request.user, spans=unsaved, **asked)
            messages.success(request, _("Saved the curated labels of %s.") % shown.key)
            if "onward" in request.POST and following:
                pk = following.pk
            path = reverse("document", args=[project.slug, pk], query=request.GET)
            return HttpResponseRedirect(path)

    if shown.answer_count:
        latest(project=project, name=CONSENSUS, rest=RESTS[CONSENSUS])
    shown.refresh_from_db()  # a refused save is compared with what refused it
    labels = LabelSet.of(project)
    setup = {**marker_setup(project, labels), **stacked(shown, labels, keep_curated=True)}
    if unsaved is not None:
        setup |= {"spans": spans_json(unsaved), "conflict": stored_labels(shown, labels)}
    context = {
        "document": shown,
        "previous": previous,
        "following": following,
        "splits": Document.Split.choices,
        "setup": setup,
        "returnable": returnable(project).filter(document=shown).select_related("annotator"),
        "pending": shown.reworks.filter(Rework.PENDING).select_related("annotator"),
    }
    return render(request, "annotate/document.html", context)


def _posted(request: ProjectRequest) -> tuple[list[Span], dict[str, Any]]:
    form = ReviewForm(request.POST)
    if not form.is_valid() or not request.POST.get("spans"):
        raise BadRequest
    spans = SpanSerializer(data=form.cleaned_data["spans"] or [], many=True)
    if not spans.is_valid():
        raise BadRequest
    split = form.cleaned_data["split"] if request.may_manage else None
    asked = {"split": split, "seen": form.cleaned_data["seen"]}
    return [Span(**span) for span in spans.validated_data], asked


@project_page(Role.MANAGER)
def change_list(request: ProjectRequest) -> HttpResponse:
    made = request.project.changesets
    if request.method == "POST":
        chosen = get_object_or_404(made, pk=posted_id(request, "undo"))
        return undo(request, chosen, request.get_full_path())
    used = set(made.values_list("kind", flat=True).distinct())
    kind = request.GET.get("kind")
    listed = made.filter(kind=kind) if kind in used else made.all()
    page = page_of(request, listed.select_related("user").order_by("-pk"))
    single = Change.objects.filter(changeset__in=[row.pk for row in page if row.size == 1])
    documents = {
        pk: rest for pk, *rest in single.values_list("changeset", "document", "document__key")
    }
    context = {
        "page": page,
        "rows": [(row, documents.get(row.pk)) for row in page],
        "kinds": [choice for choice in Changeset.Kind.choices if choice[0] in used],
        "kind": kind if kind in used else None,
    }
    return render(request, "annotate/changes.html", context)
