"""Browsers send cookies with a WebSocket from any site, so the origin has to be ours."""

from typing import Any
from urllib.parse import urlsplit

from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host


def is_ours(origin: str, host: str) -> bool:
    """The port counts: another program on this machine is another site."""
    if origin and origin == settings.PUBLIC_URL:
        return True
    known = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return known and urlsplit(origin).netloc == host


class SameOrigin:
    def __init__(self, application: Any) -> None:
        self.application = application

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        allowed = is_ours(headers.get(b"origin", ""), headers.get(b"host", ""))
        await (self.application if allowed else WebsocketDenier.as_asgi())(scope, receive, send)
