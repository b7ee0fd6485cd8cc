"""Every account of the site, for admins; and choosing a new password through a link."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotate import members
from annotate.pages.base import page_of, showing_refusal, typed
from annotate.wording import joined
from crowdspan.accounts import people, resets, tokens
from crowdspan.accounts.forms import ResetForm
from crowdspan.accounts.links import public_url
from crowdspan.accounts.models import User
from crowdspan.accounts.views import sign_in, signed_in

FLAGS = {
    "promote": {"is_admin": True},
    "demote": {"is_admin": False},
    "activate": {"is_active": True},
    "deactivate": {"is_active": False},
}


def _admin(request: HttpRequest) -> User:
    if not signed_in(request).is_admin:
        raise PermissionDenied
    return signed_in(request)


def people_list(request: HttpRequest) -> HttpResponse:
    _admin(request)
    outside = "outside" in request.GET
    listed = people.everyone().filter(people.LINK_ONLY if outside else ~people.LINK_ONLY)
    listed = listed.filter(username__icontains=typed(request.GET, "q"))
    context = {
        "page": page_of(request, listed.annotate(projects=Count("memberships"))),
        "outside": outside,
        "outside_count": User.objects.filter(people.LINK_ONLY).count(),
    }
    return render(request, "accounts/people.html", context)


@never_cache
def person(request: HttpRequest, pk: int) -> HttpResponse:
    admin = _admin(request)
    shown, link = get_object_or_404(people.everyone(), pk=pk), None
    if request.POST.get("action") == "reset":
        link = new_reset_link(request, shown)
    elif request.method == "POST":
        _change(request, shown)
        still_admin = User.objects.filter(pk=admin.pk, is_admin=True, is_active=True).exists()
        return HttpResponseRedirect(request.path if still_admin else reverse("projects"))
    context = {
        "person": shown,
        "link": link,
        "resettable": members.resettable_by(admin).filter(pk=pk).exists(),
        "memberships": shown.memberships.select_related("project").order_by("project__name"),
        "tokens": tokens.tokens_of(shown),
    }
    return render(request, "accounts/person.html", context)


def _change(request: HttpRequest, user: User) -> None:
    action = request.POST.get("action")
    if action == "unlock":
        people.unlock(user=user)
    elif action == "revoke":
        tokens.revoke(user=user, key=typed(request.POST, "key"))
    elif action in FLAGS:
        try:
            people.change_account(user=user, **FLAGS[action])
        except people.LastAdmin:
            messages.error(request, _("This is the last admin. Make someone else an admin first."))
            return
        except ValidationError as error:
            messages.error(request, joined(error.messages))
            return
    else:
        raise BadRequest
    messages.success(request, _("Saved."))


def new_reset_link(request: HttpRequest, user: User) -> str | None:
    with showing_refusal(request):
        secret = members.reset_link(user=user, by=signed_in(request))
        return public_url(request, reverse("reset", args=[secret]))
    return None


@never_cache
@login_not_required
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    link = resets.find_link(secret)
    # Asked again, since the roles of either may have changed.
    if link and members.resettable_by(link.made_by).filter(pk=link.user_id).exists():
        form = ResetForm(link.user, request.POST or None)
        if not form.is_valid():
            return render(request, "accounts/reset.html", {"form": form, "person": link.user})
        if resets.redeem(link=link, password=form.cleaned_data["new_password1"]):
            sign_in(request, link.user)
            messages.success(request, _("Your password is changed."))
            return redirect("projects")
    return render(request, "accounts/dead_link.html", status=404)
