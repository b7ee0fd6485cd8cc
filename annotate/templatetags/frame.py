"""What stands around every page: a project's side navigation. And how long ago something was."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django import template
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotate.wording import joined

register = template.Library()
register.filter(joined)


class Link(NamedTuple):
    route: str
    title: Any
    below: tuple[str, ...] = ()  # routes that it stands for too
    managers: bool = False  # only they have it


class Group(NamedTuple):
    title: Any
    links: list[Link]
    folded: bool = False  # its pages are for setting up, not for every day


GROUPS = [
    Group("", [Link("overview", _("Overview")), Link("annotate", _("Annotate"))]),
    Group(
        _("Reports"),
        [
            Link("agreement", _("Agreement"), ("agreement-examples",)),
            Link("inconsistencies", _("Inconsistencies"), ("mention", "fix", "crossfit")),
            Link("workers", _("Workers"), ("worker",)),
        ],
    ),
    Group(
        _("Corpus"),
        [
            Link("review", _("Review")),
            Link("flags", _("Flagged"), ("rework",)),
            Link("documents", _("Documents"), ("document",)),
            Link("splits", _("Splits"), managers=True),
            Link("changes", _("Changes"), managers=True),
            Link("import", _("Import"), managers=True),
            Link("export", _("Export")),
        ],
    ),
    Group(
        _("Models"),
        [
            Link("training", _("Training"), ("run", "model")),
            Link("curve", _("Learning curve")),
            Link("loop", _("Learning loop")),
            Link("predict", _("Predict")),
        ],
    ),
    Group(
        _("Crowd"),
        [
            Link("guideline", _("Guideline"), managers=True),
            Link("onboarding", _("Practice and gold"), managers=True),
            Link("assignment", _("Assignment"), managers=True),
            Link("suggestions", _("Suggestions"), managers=True),
            Link(
                "outside",
                _("Outside workers"),
                ("new-join-link", "join-link", "edit-join-link"),
                managers=True,
            ),
        ],
        folded=True,
    ),
    Group(
        _("Project"),
        [
            Link("members", _("Members"), managers=True),
            Link("labels", _("Labels"), managers=True),
            Link("audit", _("Audit trail"), managers=True),
            Link("settings", _("Settings"), managers=True),
        ],
        folded=True,
    ),
]


@register.inclusion_tag("parts/project_nav.html")
def project_nav(request: Any) -> dict[str, Any]:
    here = request.resolver_match.url_name
    links = (link for group in GROUPS for link in group.links)
    current = next((link for link in links if here in (link.route, *link.below)), None)
    groups = [
        Group(title, shown, folded and current not in shown)
        for title, listed, folded in GROUPS
        if (shown := [link for link in listed if request.may_manage or not link.managers])
    ]
    return {"slug": request.project.slug, "groups": groups, "current": current}


@register.filter
def ago(moment: datetime) -> str:
    if timezone.now() - moment < timedelta(minutes=1):
        return gettext("Just now")
    return gettext("%(time)s ago") % {"time": timesince(moment, depth=1)}
