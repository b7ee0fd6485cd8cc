"""Retraining, the order by uncertainty and the closed test, on one page."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotate.assignment import change_assignment
from annotate.models import Project, Role
from annotate.models.assignment import Assignment
from annotate.pages.base import ProjectRequest, project_page, showing_refusal
from annotate.quality.corrections import CONFIDENCE
from crowdspan.jobs.models import Job
from learning.loop import closed_tests, rankings
from learning.loop.models import Retraining
from learning.loop.retraining import (
    describe_retraining,
    retraining_of,
    set_retraining,
    stop_retraining,
)
from learning.loop.triggers import options_of
from learning.ner.options import Options
from learning.templatetags.runs import method_title
from learning.versions import active_model
from learning.wording import TRY_STATUSES

RECENT = 20  # runs whose options are offered


class RetrainingForm(forms.ModelForm):
    like = forms.ChoiceField(label=_("Method and options"))

    class Meta:
        model = Retraining
        fields = ["answers", "hours", "closed_test"]

    def __init__(self, project: Project, sent: Any) -> None:
        stored = retraining_of(project)
        super().__init__(sent, instance=stored)
        self.offered, titles = {}, {}
        if stored:
            self.offered["same"] = options_of(stored.options)
            titles["same"] = gettext("As now: %s") % method_title(stored.options)
        if Options() not in self.offered.values():
            self.offered["auto"], titles["auto"] = Options(), gettext("Automatic")
        runs = project.runs.exclude(job__status=Job.Status.FAILED).order_by("-pk")
        for pk, options in runs.values_list("pk", "options")[:RECENT]:
            if options_of(options) not in self.offered.values():
                self.offered[str(pk)] = options_of(options)
                told = {"id": pk, "method": method_title(options)}
                titles[str(pk)] = gettext("As run %(id)s: %(method)s") % told
        self.fields["like"].choices = list(titles.items())  # type: ignore[attr-defined]


class ClosedTestForm(forms.Form):
    confidence = forms.FloatField(
        label=_("Least confidence"),
        min_value=closed_tests.LOWEST,
        max_value=closed_tests.HIGHEST,
    )


@project_page(Role.REVIEWER)
def loop_page(request: ProjectRequest) -> HttpResponse:
    project, action = request.project, request.POST.get("do")
    if request.method == "POST" and not request.may_manage:
        raise PermissionDenied
    test = closed_tests.describe_closed_test(project)
    form = RetrainingForm(project, request.POST if action == "retrain" else None)
    test_form = ClosedTestForm(
        request.POST if action == "test" else None,
        initial={"confidence": test.get("confidence", CONFIDENCE)},
    )
    if action == "retrain":
        if form.is_valid():
            with showing_refusal(form):
                options = form.offered[form.cleaned_data.pop("like")]
                by: dict[str, Any] = {"project": project, "user": request.user}
                set_retraining(**by, options=options, **form.cleaned_data)
                messages.success(request, gettext("Saved."))
                return redirect("loop", project.slug)
    elif action == "test":
        if test_form.is_valid():
            with showing_refusal(test_form):
                asked = test_form.cleaned_data
                closed_tests.start_closed_test(project=project, user=request.user, **asked)
                return redirect("loop", project.slug)
    elif request.method == "POST":
        with showing_refusal(request):
            _act(request, action)
        return redirect("loop", project.slug)
    context = {"form": form, "test_form": test_form, "test": test, **_state(project)}
    return render(request, "learning/loop.html", context)


def _act(request: ProjectRequest, action: str | None) -> None:
    project = request.project
    if action == "stop":
        stop_retraining(project=project, user=request.user)
    elif action == "cancel":
        closed_tests.cancel_closed_test(project=project)
    elif action == "rank":
        change_assignment(project=project, user=request.user, order=Assignment.Order.UNCERTAINTY)
        rankings.rank_if_due(project=project, now=True)
    else:
        raise BadRequest


def _state(project: Project) -> dict[str, Any]:
    retraining, order = describe_retraining(project), rankings.describe_order(project)
    last = retraining["last"] or {}
    moments = {key: retraining[key] for key in ("due", "resting_until")}
    moments["tried"] = last.get("created")
    return {
        "retraining": retraining,
        "last": last and {**last, "title": TRY_STATUSES[last["status"]]},
        "order": {**order, "title": Assignment.Order(order["order"]).label},
        "active": active_model(project),
        "has_dev": project.documents.filter(split="dev", curated__isnull=False).exists(),
        **{key: moment and datetime.fromisoformat(moment) for key, moment in moments.items()},
    }
