"""Who belongs to a project, and the invitation links that bring them in."""

from datetime import timedelta
from itertools import count

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotate.access import includes
from annotate.models import Annotator, Invitation, Membership, Project
from crowdspan.accounts.links import digest, new_secret
from crowdspan.accounts.models import User


def set_role(*, project: Project, user: User, role: str) -> None:
    Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})


@transaction.atomic
def remove_member(*, project: Project, user: User) -> None:
    """Their answers stay. Their leases run out now."""
    project.memberships.filter(user=user).delete()
    for annotator in project.annotators.filter(user=user):
        annotator.leases.filter(is_open=True).update(expires=timezone.now())


def annotator_of(project: Project, user: User) -> Annotator:
    """The user's annotator, made at first use. It never takes over an imported one's name."""
    if found := project.annotators.filter(user=user).first():
        return found
    taken = set(project.annotators.exclude(user=user).values_list("name", flat=True))
    numbered = (f"{user.username} ({number})" for number in count(2))
    name = next(n for n in numbered if n not in taken) if user.username in taken else user.username
    return Annotator.objects.get_or_create(project=project, user=user, defaults={"name": name})[0]


def invite(*, project: Project, role: str, places: int, days: int) -> str:
    """The secret of a new link. It cannot be shown again."""
    secret = new_secret()
    project.invitations.create(
        digest=digest(secret),
        role=role,
        places=places,
        expires=timezone.now() + timedelta(days=days),
    )
    return secret


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(places__gt=0, expires__gt=timezone.now())


def find_invitation(secret: str) -> Invitation | None:
    return open_invitations().filter(digest=digest(secret)).first()


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> bool:
    """Join, saving `user` if new. False if the last place has just gone. Never lowers a role."""
    held = invitation.project.memberships.filter(user=user).first() if user.pk else None
    if held and includes(held.role, invitation.role):
        return True
    if not open_invitations().filter(pk=invitation.pk).update(places=F("places") - 1):
        return False
    if not user.pk:
        user.save()
    set_role(project=invitation.project, user=user, role=invitation.role)
    return True
