"""Importing files, and choosing an export."""

from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotate.formats.registry import READERS
from annotate.imports.importer import import_documents
from annotate.imports.incoming import File, Reading, read_files
from annotate.imports.summary import worded_summary
from annotate.models import Document, Role
from annotate.pages.base import ProjectRequest, project_page, showing_refusal

HISTORY = 10


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFilesField(forms.FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(upload, initial) for upload in data or [None]]


class ImportForm(forms.Form):
    files = ManyFilesField(label=_("Files"), allow_empty_file=True)  # type: ignore[assignment]
    split = forms.ChoiceField(
        label=_("Split"),
        required=False,
        choices=[("", _("As the file says, or else crowd")), *Document.Split.choices],
    )
    annotator = forms.CharField(
        label=_("Annotator"),
        required=False,
        help_text=_("For one person's labels. Left empty, a single layer becomes curated labels."),
    )
    id_prefix = forms.CharField(
        label=_("Id prefix"), required=False, help_text=_("For a file whose ids are taken.")
    )
    format = forms.ChoiceField(
        label=_("Format"), required=False, choices=[("", _("Detect")), *((n, n) for n in READERS)]
    )
    encoding = forms.CharField(
        label=_("Encoding"),
        required=False,
        help_text=_("Detected if left empty. For example: utf-8, gb18030, big5."),
    )


@project_page(Role.MANAGER)
def import_files(request: ProjectRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        with showing_refusal(form):
            uploads = form.cleaned_data.pop("files")
            files = [File(Path(upload.temporary_file_path()), upload.name) for upload in uploads]
            reading = Reading(**{name: value for name, value in form.cleaned_data.items() if value})
            incoming = read_files(files, reading)
            batch = import_documents(project=request.project, incoming=incoming, user=request.user)
            added = gettext("New documents: %(documents)s. New answers: %(answers)s.")
            messages.success(request, added % batch.summary["added"])
            for notice in worded_summary(batch)["notices"]:
                messages.warning(request, notice["detail"])
            return redirect("import", request.project.slug)
    batches = request.project.batches.exclude(published=None).order_by("-published")[:HISTORY]
    history = [(batch.published, worded_summary(batch)) for batch in batches]
    return render(request, "annotate/import.html", {"form": form, "history": history})


@project_page(Role.REVIEWER)
def export(request: ProjectRequest) -> HttpResponse:
    return render(request, "annotate/export.html", {"splits": Document.Split.choices})
