"""The edge where the cores' messages are put into the reader's language."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext

from annotate.messages import Message


def worded(messages: Iterable[Message]) -> list[str]:
    return [message.render(gettext) for message in messages]


def worded_json(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored message as the API and `--json` give it."""
    message = Message.from_json(stored)
    return {"code": message.code, "detail": message.render(gettext), "params": message.params}
