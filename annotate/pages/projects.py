"""The list of projects, a new one, and one's overview."""

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from annotate import access
from annotate.labels import split_names
from annotate.models import Document, Project, Role
from annotate.pages.base import ProjectRequest, project_page, showing_refusal
from annotate.progress import progress_of
from annotate.projects import create_project
from crowdspan.accounts.views import signed_in

SPLIT_MEANINGS = {
    "crowd": _("Given to annotators"),
    "noisy": _("Many labels, unchecked, to train on"),
    "clean": _("Few labels, checked, to train on"),
    "dev": _("Chooses when training stops"),
    "test": _("Only scores the finished model"),
}


class NewProjectForm(forms.ModelForm):
    labels = forms.CharField(
        label=_("Labels"),
        required=False,
        widget=forms.TextInput({"placeholder": "PER, LOC, ORG"}),
        help_text=_("Separated by commas. An import adds the labels that its files use."),
    )

    class Meta:
        model = Project
        fields = ["name", "slug", "labels", "overlap", "unit"]
        error_messages = {
            "slug": {
                "unique": _("Another project has this short name."),
                "invalid": _("Use only letters, digits, - and _."),
            }
        }


def project_list(request: HttpRequest) -> HttpResponse:
    projects = access.projects_of(signed_in(request)).order_by("-created")
    size = Count("documents", filter=Q(documents__current=True))
    return render(request, "projects/list.html", {"projects": projects.annotate(size=size)})


def new_project(request: HttpRequest) -> HttpResponse:
    if not signed_in(request).is_admin:
        raise PermissionDenied
    form = NewProjectForm(request.POST or None)
    if form.is_valid():
        with showing_refusal(form):
            labels = split_names(form.cleaned_data.pop("labels"))
            project = create_project(labels=labels, **form.cleaned_data)
            return redirect("overview", project.slug)
    return render(request, "projects/new.html", {"form": form})


@project_page(Role.ANNOTATOR)
def overview(request: ProjectRequest) -> HttpResponse:
    if not request.may_review:
        return redirect("annotate", request.project.slug)
    progress = progress_of(request.project)
    splits = [
        (split, title, SPLIT_MEANINGS[split], progress.splits[split])
        for split, title in Document.Split.choices
    ]
    return render(request, "projects/overview.html", {"progress": progress, "splits": splits})
