"""What every page of a project shares: the role check, its navigation, and showing refusals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse

from annotate import access
from annotate.messages import Refusal
from annotate.models import Project, Role
from annotate.wording import worded
from crowdspan.accounts.models import User

PAGE_SIZE = 50

View = Callable[..., HttpResponse]


class ProjectRequest(HttpRequest):
    """Templates build a project's navigation from these."""

    user: User
    project: Project
    may_review: bool
    may_manage: bool


def project_page(needed: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: ProjectRequest, slug: str, **route: Any) -> HttpResponse:
            request.project, role = access.require_by_slug(slug, request.user, needed)
            request.may_review = access.includes(role, Role.REVIEWER)
            request.may_manage = access.includes(role, Role.MANAGER)
            return view(request, **route)

        return checked

    return decorate


@contextmanager
def showing_refusal(where: HttpRequest | BaseForm) -> Iterator[None]:
    """A refusal ends the block, and becomes the form's errors or the next page's banner."""
    try:
        yield
    except Refusal as refusal:
        for text in worded(refusal.messages):
            if isinstance(where, BaseForm):
                where.add_error(None, text)
            else:
                messages.error(where, text)


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def posted_id(request: HttpRequest, name: str) -> int:
    """A row's id from a button; 0, which no row has, if it is anything else."""
    value = request.POST.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 18 else 0
