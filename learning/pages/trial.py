"""Trying a model on a text of one's own."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from annotate.labels import LabelSet
from annotate.models import Role
from annotate.pages.base import ProjectRequest, project_page
from crowdspan.accounts.links import public_url


@project_page(Role.REVIEWER)
def trial(request: ProjectRequest) -> HttpResponse:
    project = request.project
    route = reverse("api-predict", args=[project.slug])
    documents = project.documents.order_by("pk")
    example = documents.filter(split="test").first() or documents.first()
    context = {
        "models": project.trained_models.order_by("-version"),
        "example": example.text if example else "",
        "predict_url": public_url(request, route),
        "export_url": public_url(request, reverse("api-export", args=[project.slug])),
        "setup": {"labels": list(LabelSet.of(project).palette().values()), "predictUrl": route},
    }
    return render(request, "learning/trial.html", context)
