"""Secrets in links. Only a digest is stored, so a copy of the database opens no door."""

import hashlib
import secrets

from django.conf import settings
from django.http import HttpRequest


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> str:
    return secrets.token_urlsafe(24)


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
