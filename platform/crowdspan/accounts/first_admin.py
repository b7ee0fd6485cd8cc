"""There is no default password: whoever can read the server's output creates the first admin."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction

from crowdspan.accounts.links import digest, new_secret
from crowdspan.accounts.models import SetupLink, User


@transaction.atomic
def issue_link() -> str | None:
    """A new secret in place of any earlier one; None once an admin can sign in."""
    SetupLink.objects.all().delete()
    admins = User.objects.filter(is_admin=True, is_active=True)
    if admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
        return None
    secret = new_secret()
    SetupLink.objects.create(digest=digest(secret))
    return secret


def is_open(secret: str) -> bool:
    return SetupLink.objects.filter(digest=digest(secret)).exists()


@transaction.atomic
def redeem(*, secret: str, user: User) -> bool:
    """Save `user` as an admin, unless the link was used meanwhile."""
    deleted, _ = SetupLink.objects.filter(digest=digest(secret)).delete()
    if deleted:
        user.is_admin = True
        user.save()
    return bool(deleted)
