"""Errors that mean "not just now", and are no fault of the request or of the code."""

import errno

from django.db import DatabaseError, InterfaceError, OperationalError

from crowdspan.store import Unreachable


def outage(error: BaseException | None) -> str | None:
    """What is out: `database`, `storage` or `disk`. What the error was raised from counts."""
    if isinstance(error, OperationalError | InterfaceError):
        return "database"
    # psycopg2 has no narrower kind for a connection that breaks in the middle of a reply.
    if type(error) is DatabaseError and getattr(error.__cause__, "pgcode", "") is None:
        return "database"
    if isinstance(error, Unreachable) or type(error).__module__.startswith(("boto3", "botocore")):
        return "storage"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "disk"
    return None if error is None else outage(error.__cause__)
