"""Members, invitation links, and joining through one."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotate import members
from annotate.models import Role
from annotate.pages.base import ProjectRequest, posted_id, project_page
from crowdspan.accounts.forms import SignUpForm
from crowdspan.accounts.links import public_url
from crowdspan.accounts.views import sign_in, signed_in


class InvitationForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)
    places = forms.IntegerField(label=_("People"), initial=10, min_value=1, max_value=100_000)
    days = forms.IntegerField(label=_("Days"), initial=7, min_value=1, max_value=365)


@never_cache
@project_page(Role.MANAGER)
def member_list(request: ProjectRequest) -> HttpResponse:
    project, action, link = request.project, request.POST.get("action"), None
    form = InvitationForm(request.POST if action == "invite" else None)
    if form.is_valid():
        secret = members.invite(project=project, **form.cleaned_data)
        link = public_url(request, reverse("join", args=[secret]))
    elif action == "withdraw":
        project.invitations.filter(pk=posted_id(request, "invitation")).delete()
        return redirect("members", project.slug)
    elif action in ("role", "remove"):
        _change_member(request, remove=action == "remove")
        return redirect("members", project.slug)
    context = {
        "form": form,
        "link": link,
        "roles": Role.choices,
        "memberships": project.memberships.select_related("user").order_by("user__username"),
        "invitations": members.open_invitations().filter(project=project).order_by("-created"),
    }
    return render(request, "projects/members.html", context)


def _change_member(request: ProjectRequest, *, remove: bool) -> None:
    others = request.project.memberships.exclude(user=request.user)
    user = get_object_or_404(others, pk=posted_id(request, "member")).user
    if remove:
        members.remove_member(project=request.project, user=user)
        messages.success(request, gettext("%s is removed. Their answers stay.") % user.username)
    elif request.POST.get("role") in Role.values:
        members.set_role(project=request.project, user=user, role=request.POST["role"])
        messages.success(request, gettext("Saved."))


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    if invitation := members.find_invitation(secret):
        form = None if request.user.is_authenticated else SignUpForm(request.POST or None)
        if request.method != "POST" or (form and not form.is_valid()):
            return render(request, "projects/join.html", {"invitation": invitation, "form": form})
        user = form.save(commit=False) if form else signed_in(request)
        if members.accept(invitation=invitation, user=user):
            if form:
                sign_in(request, user)
            return redirect("overview", invitation.project.slug)
    return render(request, "accounts/dead_link.html", status=404)
