"""A project's settings, guideline and labels."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotate import labels
from annotate.models import Label, Project, Role
from annotate.pages.base import ProjectRequest, posted_id, project_page, showing_refusal
from annotate.projects import change_settings


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "overlap", "lease_minutes", "unit", "overlapping_spans", "guideline"]


class LabelForm(forms.ModelForm):
    class Meta:
        model = Label
        fields = ["name", "hotkey", "description"]


@project_page(Role.MANAGER)
def settings(request: ProjectRequest) -> HttpResponse:
    # Its own copy: a form writes even invalid values to its instance.
    project = Project.objects.get(pk=request.project.pk)
    form = SettingsForm(request.POST or None, instance=project)
    if form.is_valid():
        change_settings(project=project, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return redirect("settings", project.slug)
    return render(request, "projects/settings.html", {"form": form})


@project_page(Role.MANAGER)
def label_list(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if request.method != "POST":
        label_set = labels.LabelSet.of(project)
        context = {"labels": label_set.labels, "palette": label_set.palette()}
        return render(request, "projects/labels.html", context)
    with showing_refusal(request):
        if "names" in request.POST:
            labels.add_labels(project=project, names=labels.split_names(request.POST["names"]))
        else:
            _edit_label(request, get_object_or_404(project.labels, pk=posted_id(request, "label")))
    return redirect("labels", project.slug)


def _edit_label(request: ProjectRequest, label: Label) -> None:
    form = LabelForm(request.POST)
    if "delete" in request.POST:
        labels.delete_label(label=label)
    elif form.is_valid():
        labels.change_label(label=label, **form.cleaned_data)
        messages.success(request, _("Saved."))
    else:
        for field in form:
            for error in field.errors:
                messages.error(request, f"{field.label}: {error}")
