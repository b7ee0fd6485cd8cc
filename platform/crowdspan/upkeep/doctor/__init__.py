"""Trying each part of an install, and saying what to do about those that fail."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from crowdspan.logs import without_secrets
from crowdspan.upkeep.doctor import data, machine, servers
from crowdspan.upkeep.doctor.findings import FAULT, OK, SKIPPED, Finding


class Check(NamedTuple):
    run: Callable[[], Finding]
    advice: str  # for when it raises
    needs: tuple[str, ...] = ()  # checks that must have passed


_DATABASE = gettext_noop("Start the database, or correct DATABASE_URL.")
_RESTORE = gettext_noop("Stop the server, and restore the latest backup into a new install.")
_HOME = gettext_noop("Check that CROWDSPAN_HOME is this user's, and has room.")
_STORAGE = gettext_noop("Check CROWDSPAN_STORAGE_URL and the AWS_ variables, or CROWDSPAN_HOME.")
_SETTINGS = gettext_noop("Check the environment variables.")

CHECKS = {
    "database": Check(data.database, _DATABASE),
    "migrations": Check(data.migrations, _RESTORE, ("database",)),
    "integrity": Check(data.integrity, _RESTORE, ("database",)),
    "disk": Check(machine.disk, _HOME),
    "home": Check(machine.home, _HOME),
    "variables": Check(machine.variables, _SETTINGS),
    "storage": Check(servers.storage, _STORAGE),
    "redis": Check(servers.redis, gettext_noop("Start Redis, or correct REDIS_URL.")),
    "broker": Check(
        servers.broker, gettext_noop("Start the broker, or correct CELERY_BROKER_URL.")
    ),
    "jobs": Check(data.jobs, _DATABASE, ("migrations",)),
    "files": Check(data.files, _STORAGE, ("migrations", "storage")),
    "counters": Check(data.counters, _DATABASE, ("migrations",)),
    "address": Check(machine.address, _SETTINGS),
    "deploy": Check(machine.deploy, _SETTINGS),
    "secret_key": Check(machine.secret_key, _SETTINGS),
    "torch": Check(machine.torch, gettext_noop("Install torch again.")),
}


def examine() -> Iterator[tuple[str, Finding]]:
    """One check's failure stops only those that need it."""
    passed = set()
    for name, check in CHECKS.items():
        if lacking := [other for other in check.needs if other not in passed]:
            yield name, Finding(SKIPPED, _("It needs “%s” to pass first.") % lacking[0])
            continue
        try:
            found = check.run()
        except Exception as error:  # each client library has errors of its own
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            found = Finding(FAULT, without_secrets(cause), _(check.advice))
        if found.status == OK:
            passed.add(name)
        yield name, found
