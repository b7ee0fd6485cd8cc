"""What other apps' pages show of training, without importing it."""

from typing import Any

from django import template
from django.utils.translation import gettext

from annotate.models import Project
from learning.ner.options import METHODS
from learning.runs import all_runs
from learning.wording import TITLES

register = template.Library()


@register.inclusion_tag("learning/summary.html")
def model_summary(project: Project) -> dict[str, Any]:
    return {
        "project": project,
        "model": project.trained_models.filter(active=True).first(),
        "latest": all_runs().filter(project=project).first(),
    }


@register.filter
def method_title(described: dict[str, Any]) -> str:
    """Of a run's options or a model's result; with the layers, where they were a choice."""
    method = METHODS[described["method"]]
    chosen = [] if method.layers else [str(TITLES[layer]) for layer in described["on"]]
    return " · ".join([gettext(method.title), *filter(None, [" + ".join(chosen)])])
