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

    def clean_hotkey(self) -> str:
        return self.cleaned_data["hotkey"].lower()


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
    project, saving = request.project, "save" in request.POST
    label_set = labels.LabelSet.of(project)
    palette = label_set.palette()
    rows = []
    for label in label_set.labels:
        sent = saving and f"{label.pk}-name" in request.POST  # it may be newer than the page
        form = LabelForm(request.POST if sent else None, instance=label, prefix=str(label.pk))
        rows.append((label.name, form))
    edited = [form for _name, form in rows if form.is_bound]
    if request.method == "POST" and all(form.is_valid() for form in edited):
        with showing_refusal(request):
            if saving:
                labels.change_labels(project=project, edited=[form.instance for form in edited])
                messages.success(request, _("Saved."))
            elif "delete" in request.POST:
                doomed = get_object_or_404(project.labels, pk=posted_id(request, "delete"))
                labels.delete_label(label=doomed)
            else:
                names = labels.split_names(request.POST.get("names", ""))
                labels.add_labels(project=project, names=names)
            return redirect("labels", project.slug)
    return render(request, "projects/labels.html", {"rows": rows, "palette": palette})
