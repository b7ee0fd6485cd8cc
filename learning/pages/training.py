"""Starting a run, the list of runs and models, and one run as it happens."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotate.labels import LabelSet
from annotate.models import Project, Role
from annotate.pages.base import ProjectRequest, page_of, project_page, showing_refusal
from annotate.wording import worded
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import cancel
from learning.forecasts import describe_forecast, inventory_of
from learning.ner.options import METHODS, Inventory, Options, obstacles
from learning.pages.forms import RunForm
from learning.runs import all_runs, describe, foreseen, start_run
from learning.series import describe_series, seeds_of
from learning.versions import activate_model, find_model


@project_page(Role.REVIEWER)
def training(request: ProjectRequest) -> HttpResponse:
    project, posted = request.project, request.method == "POST"
    if (posted or "plan" in request.GET) and not request.may_manage:
        raise PermissionDenied
    if "plan" in request.GET and not posted:
        return _plan_again(request)
    form = RunForm(project, request.POST, request.FILES) if posted else RunForm(project)
    options = Options(
        method if (method := request.GET.get("method")) in METHODS else Options.method
    )
    if form.is_valid():
        with showing_refusal(form):
            options, given = form.options(), form.cleaned_data
            terms = {"activate": given["activate"], "seeds": given["seeds"] or 1}
            run = start_run(project=project, options=options, user=request.user, **terms)
            return redirect("run", project.slug, run.pk)
    page = page_of(request, all_runs().filter(project=project))
    context: dict[str, Any] = {"page": page, "under_way": any(not r.job.has_ended for r in page)}
    if request.may_manage:
        inventory = inventory_of(project)
        context |= {
            "form": form,
            "chosen": form["method"].value() or options.method,
            "methods": [
                (name, method, worded(obstacles(Options(name), inventory)))
                for name, method in METHODS.items()
            ],
            **_plan(project, options, inventory, seeds=1),
        }
    return render(request, "learning/training.html", context)


def _plan(project: Project, options: Options, inventory: Inventory, seeds: int) -> dict[str, Any]:
    hindrances = worded(foreseen(project, options, inventory))
    steps = [] if hindrances else describe_forecast(options, inventory, seeds=seeds)["plan"]
    return {"planned": METHODS[options.method], "hindrances": hindrances, "steps": steps}


def _plan_again(request: ProjectRequest) -> HttpResponse:
    """For the page's script, when an option has changed."""
    form = RunForm(request.project, request.GET)
    if not form.is_valid():
        return HttpResponse(status=204)
    project, seeds = request.project, form.cleaned_data["seeds"] or 1
    plan = _plan(project, form.options(), inventory_of(project), seeds)
    return render(request, "learning/plan.html", plan)


@project_page(Role.REVIEWER)
def run_page(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(all_runs(), project=request.project, pk=pk)
    described = describe(run)
    series = describe_series(run)
    context = {
        "run": run,
        "series": series,
        "seeds": series and [(row, Job.Status(row["status"]).label) for row in series["runs"]],
        "seeds_left": series and any(row["status"] in Job.UNFINISHED for row in series["runs"]),
        "described": described,
        "scores": [
            (title, _scores(score))
            for title, score in (
                (_("dev"), described.get("dev")),
                (_("test"), described.get("test")),
            )
            if score
        ],
        "rival": described.get("activation", {}).get("params", {}).get("other"),
        "palette": LabelSet.of(request.project).palette(),
        "setup": {
            "progress": run.job.progress,
            "status": run.job.status,
            "socket": None if run.job.has_ended else f"/ws/runs/{run.pk}/",
        },
    }
    return render(request, "learning/run.html", context)


def _scores(score: dict[str, Any]) -> dict[str, Any]:
    support = sum(row["support"] for row in score["labels"].values())
    return {**score, "support": support, "labels": sorted(score["labels"].items())}


@require_POST
@project_page(Role.MANAGER)
def cancel_run(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    for each in seeds_of(run) if request.POST.get("seeds") == "all" else [run]:
        cancel(each.job_id)
    return redirect("run", request.project.slug, pk)


@require_POST
@project_page(Role.MANAGER)
def activate(request: ProjectRequest, version: int) -> HttpResponse:
    with showing_refusal(request):
        activate_model(model=find_model(request.project, version), user=request.user)
        messages.success(request, gettext("Model %s now serves predictions.") % version)
    return redirect("training", request.project.slug)
