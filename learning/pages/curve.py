"""The learning curve: drawing one, watching that, and the last result."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotate.models import Role
from annotate.pages.base import ProjectRequest, project_page, showing_refusal
from annotate.quality.judging.growth import STUDENT
from crowdspan.jobs.models import Job
from learning.curves import (
    CurveOptions,
    cancel_curve,
    curve_minutes,
    curves_of,
    describe_curve,
    start_curve,
)
from learning.forecasts import inventory_of
from learning.ner.options import MAX_EPOCHS

SERIES = {
    "labels": (_("Would more labels help?"), _("Labelled texts")),
    "review": (_("Would more review help?"), _("Trusted texts")),
}


class CurveForm(forms.Form):
    repeats = forms.IntegerField(
        label=_("Repeats"),
        initial=CurveOptions.repeats,
        min_value=min(STUDENT),
        max_value=max(STUDENT),
        help_text=_("Runs at each point. More take longer, and leave less doubt."),
    )
    epochs = forms.IntegerField(
        label=_("Most epochs"),
        required=False,
        min_value=1,
        max_value=MAX_EPOCHS,
        help_text=_("Left empty, it suits the corpus."),
    )


@project_page(Role.REVIEWER)
def curve_page(request: ProjectRequest) -> HttpResponse:
    project, posted = request.project, request.method == "POST"
    if posted and not request.may_manage:
        raise PermissionDenied
    form = CurveForm(request.POST) if posted else CurveForm()
    if form.is_valid():
        with showing_refusal(form):
            options = CurveOptions(**form.cleaned_data)
            start_curve(project=project, options=options, user=request.user)
            return redirect("curve", project.slug)

    latest = curves_of(project).first()
    last = curves_of(project).filter(job__status=Job.Status.SUCCEEDED).first()
    context: dict[str, Any] = {"form": form, "latest": latest, "last": last}
    setup: dict[str, Any] = {"series": {}}
    if latest:
        context["errors"] = describe_curve(latest)["errors"]
    if latest and not latest.job.has_ended:
        setup |= {"progress": latest.job.progress, "status": latest.job.status}
        setup["socket"] = f"/ws/curves/{latest.pk}/"
    elif request.may_manage and ((held := inventory_of(project)).trusted or held.untrusted):
        asked = CurveForm(request.GET)  # by the page's script, when an option has changed
        options = CurveOptions(**asked.cleaned_data) if asked.is_valid() else CurveOptions()
        context["minutes"] = curve_minutes(options, held)
    if last:
        context["result"] = result = describe_curve(last)
        context["series"] = [(name, *titles, result[name]) for name, titles in SERIES.items()]
        setup["series"] = {name: result[name]["points"] for name in SERIES}
    return render(request, "learning/curve.html", {**context, "setup": setup})


@require_POST
@project_page(Role.MANAGER)
def cancel(request: ProjectRequest) -> HttpResponse:
    cancel_curve(project=request.project)
    return redirect("curve", request.project.slug)
