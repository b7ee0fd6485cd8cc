"""Settings for the servers that several machines share, from their addresses."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from environ import Env

from crowdspan.variables import malformed, split_url

# What a command that must not touch the install has to forget.
VARIABLES = ("DATABASE_URL", "REDIS_URL", "CELERY_BROKER_URL", "CROWDSPAN_STORAGE_URL")
SQLITE, POSTGRES = "django.db.backends.sqlite3", "django.db.backends.postgresql"


def needs(variable: str, package: str) -> None:
    if find_spec(package) is None:
        raise ImproperlyConfigured(f"{variable} needs crowdspan's cluster extra to be installed")


def database(url: str, home: Path) -> dict[str, Any]:
    found: dict[str, Any] = {"ENGINE": SQLITE, "NAME": str(home / "crowdspan.sqlite3")}
    if url:
        if Env.DB_SCHEMES.get(url.partition("://")[0]) not in (SQLITE, POSTGRES):
            raise malformed("DATABASE_URL")
        try:
            found = Env.db_url_config(url)
        except ValueError:
            raise malformed("DATABASE_URL") from None
    options = found.get("OPTIONS", {})
    unnamed = found["NAME"] in ("", ":memory:") and "service" not in options
    # A / in the password leaves the rest of it in the name, or in a socket's folder.
    if unnamed or (found["ENGINE"] == POSTGRES and "@" in found["HOST"] + found["NAME"]):
        raise malformed("DATABASE_URL")
    if found["ENGINE"] == POSTGRES:
        # By default, a server that does not answer would hold a thread for minutes.
        return {**found, "OPTIONS": {"connect_timeout": 10, **options}}
    # WAL alone gives more lock errors, not fewer: it needs the other two.
    locking = {"transaction_mode": "IMMEDIATE", "timeout": 60}
    return {**found, "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", **locking}}


def storages(url: str) -> dict[str, dict[str, Any]]:
    """boto3 finds the endpoint and the credentials for itself, in its AWS_ variables."""
    found: dict[str, dict[str, Any]] = {
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
    }
    if not url:
        return found
    parts = split_url("CROWDSPAN_STORAGE_URL", url, ["s3"])
    if not parts.netloc or {"@", ":"} & set(parts.netloc) or parts.query:
        raise malformed("CROWDSPAN_STORAGE_URL")
    needs("CROWDSPAN_STORAGE_URL", "storages")
    for name, folder in (("files", ""), ("uploads", "uploads")):
        options = {
            "bucket_name": parts.netloc,
            "location": f"{parts.path.strip('/')}/{folder}".strip("/"),
            "max_memory_size": 2**24,  # a larger download waits on disk
        }
        found[name] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    return found


def channel_layers(url: str) -> dict[str, dict[str, Any]]:
    if not url:
        return {}
    split_url("REDIS_URL", url, ("redis", "rediss", "unix"))
    needs("REDIS_URL", "channels_redis")
    # The layer waits five seconds at a time for a message, and the socket must outlast that.
    host = {"address": url, "socket_timeout": 15, "socket_connect_timeout": 2}
    config = {"hosts": [host], "prefix": "crowdspan"}
    return {"default": {"BACKEND": "channels_redis.core.RedisChannelLayer", "CONFIG": config}}


def broker(url: str) -> str:
    if url:
        for each in url.split(";"):  # Celery fails over to the next
            split_url("CELERY_BROKER_URL", each)
        needs("CELERY_BROKER_URL", "celery")
    return url
