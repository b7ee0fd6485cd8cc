"""API tokens. Only their hashes are stored, and each acts with its user's roles."""

from django.db.models import QuerySet
from knox.models import AuthToken

from crowdspan.accounts.models import User


def issue(*, user: User) -> str:
    _, token = AuthToken.objects.create(user=user)
    return token


def tokens_of(user: User) -> QuerySet[AuthToken]:
    return AuthToken.objects.filter(user=user).order_by("-created")


def revoke(*, user: User, key: str) -> None:
    """`key` is the token's first characters, which are kept to tell tokens apart."""
    tokens_of(user).filter(token_key=key).delete()
