"""An admin erases a person, after reading what that will do."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotate.erasing.people import Person, erase
from annotate.erasing.wording import account_of
from annotate.models import Role
from annotate.pages.base import ProjectRequest, project_page, showing_refusal, typed
from annotate.wording import joined
from crowdspan.accounts.models import User
from crowdspan.accounts.views import signed_in


def account(request: HttpRequest, pk: int) -> HttpResponse:
    if not signed_in(request).is_admin:
        raise PermissionDenied
    person = Person.of(get_object_or_404(User, pk=pk))
    return _confirm(request, person, reverse("person", args=[pk]))


@project_page(Role.MANAGER)
def annotator(request: ProjectRequest, pk: int) -> HttpResponse:
    if not request.user.is_admin:
        raise PermissionDenied
    person = Person.of(get_object_or_404(request.project.annotators, pk=pk))
    return _confirm(request, person, reverse("worker", args=[request.project.slug, pk]))


def _confirm(request: HttpRequest, person: Person, back: str) -> HttpResponse:
    lines, dry_run = [], "dry-run" in request.POST
    if dry_run or typed(request.POST, "name") == person.name.strip():
        with showing_refusal(request):
            lines = list(account_of(erase(person=person, by=signed_in(request), dry_run=dry_run)))
            if not dry_run:
                messages.success(request, joined(lines))
                return redirect(back)
    elif request.method == "POST":
        messages.error(request, _("That is not their name, so nothing is erased."))
    return render(request, "accounts/erase.html", {"person": person, "lines": lines, "back": back})
