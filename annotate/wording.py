"""The edge where the cores' messages, names and figures are put into the reader's language."""

import re
from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotate.messages import Message

# Of inconsistencies: each kind's title and meaning, and where it was found.
KINDS = {
    "long_span": (_("Long span"), _("It takes in more than the reference does.")),
    "short_span": (_("Short span"), _("It stops short of the reference.")),
    "type": (_("Wrong type"), _("The same characters, with another label.")),
    "missing": (_("Missing"), _("An entity that was left unmarked.")),
    "redundant": (_("Redundant"), _("Marked, but not an entity.")),
}
SCOPES = {"annotators": _("Between annotators"), "corpus": _("Across the corpus")}
# What a finding mainly rests on.
BASES = {
    "decision": _("Your decision"),
    "trusted": _("Trusted labels"),
    "model": _("The model"),
    "majority": _("The majority"),
    "consensus": _("Consensus"),
}


def worded(messages: Iterable[Message]) -> list[str]:
    return [message.render(gettext) for message in messages]


def joined(sentences: Iterable[str]) -> str:
    """As one paragraph. No space follows a Chinese stop."""
    return re.sub("(?<=[。！？]) ", "", " ".join(sentences))


def worded_json(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored message as the API and `--json` give it."""
    message = Message.from_json(stored)
    return {"code": message.code, "detail": message.render(gettext), "params": message.params}


def figure(value: Any) -> str:
    """A score, or a dash where it is undefined."""
    return f"{value:.3f}" if isinstance(value, int | float) else "–"
