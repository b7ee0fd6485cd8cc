"""The page where annotators work. Its script uses the same two routes as any program."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotate.labels import LabelSet
from annotate.models import Answer, Project, Role
from annotate.pages.base import ProjectRequest, project_page


def marker_setup(project: Project, labels: LabelSet) -> dict[str, Any]:
    """What marker.js needs to know."""
    return {
        "labels": list(labels.palette().values()),
        "overlapping": project.overlapping_spans,
        "snapToWords": project.unit != "char",
    }


@project_page(Role.ANNOTATOR)
def annotate(request: ProjectRequest) -> HttpResponse:
    project = request.project
    mine = Answer.objects.filter(annotator__project=project, annotator__user=request.user)
    setup = {
        **marker_setup(project, LabelSet.of(project)),
        "done": mine.filter(Answer.COUNTED).count(),
        "user": request.user.pk,
        "nextUrl": reverse("api-next", args=[project.slug]),
        "answersUrl": reverse("api-answers", args=[project.slug]),
    }
    return render(request, "annotate/workspace.html", {"setup": setup})
