"""Noticing a variable that was forgotten or misspelt.

A cron job that lacks DATABASE_URL would back up the SQLite file from before a move to PostgreSQL,
and prune every later model as nobody's. So a home notes the servers that it has been used with.
"""

from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from annotate.messages import Message
from crowdspan import store
from crowdspan.variables import misspelt


def remember() -> None:
    for name, in_use in _servers().items():
        if in_use:
            with suppress(OSError):  # a full disk must not stop the command
                _note(name).touch()


def forgotten() -> list[Message]:
    return [
        Message(
            "variable_forgotten",
            "This CROWDSPAN_HOME has been used with %(variable)s, so what it holds may be out of "
            "date. Set that variable again, or to do without it, delete “%(path)s”.",
            variable=name,
            path=str(_note(name)),
        )
        for name, in_use in _servers().items()
        if not in_use and _note(name).exists()
    ]


def misspellings() -> list[Message]:
    return [
        Message(
            "variable_misspelt",
            "The variable %(name)s is ignored. Did you mean %(meant)s?",
            name=name,
            meant=meant,
        )
        for name, meant in misspelt()
    ]


def _servers() -> dict[str, bool]:
    return {
        "DATABASE_URL": connection.vendor == "postgresql",
        "CROWDSPAN_STORAGE_URL": store.is_shared(),
    }


def _note(variable: str) -> Path:
    return settings.HOME / f"needs-{variable}"
