"""Reading the environment. No message repeats a value, since it may hold a password."""

import os
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured

PREFIX = "CROWDSPAN_"
URLS = {
    "CROWDSPAN_URL": "https://ner.example.org",
    "DATABASE_URL": "postgres://user:password@host/name",
    "REDIS_URL": "redis://host:6379/0",
    "CELERY_BROKER_URL": "redis://host:6379/1",
    "CROWDSPAN_STORAGE_URL": "s3://bucket/folder",
}
KNOWN = (
    *URLS,
    "CROWDSPAN_API_RATE",
    "CROWDSPAN_BACKUP_BEFORE_MIGRATING",
    "CROWDSPAN_DEBUG",
    "CROWDSPAN_ENCODERS",
    "CROWDSPAN_HOME",
    "CROWDSPAN_JOB_RATE",
    "CROWDSPAN_LOG_FORMAT",
    "CROWDSPAN_LOG_REQUESTS",
    "CROWDSPAN_METRICS_TOKEN",
    "CROWDSPAN_PREDICT_RATE",
    "CROWDSPAN_PROXIES",
    "CROWDSPAN_SECRET_KEY",
    "WEB_CONCURRENCY",
)
ON, OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def read(name: str) -> str:
    """Less the space around it, such as the carriage return of a file from Windows."""
    return os.environ.get(name, "").strip()


def switch(name: str, *, default: bool = False) -> bool:
    if (value := read(name).lower()) not in ("", *ON, *OFF):
        raise ImproperlyConfigured(f"{name} must be 0 or 1")
    return value in ON if value else default


def malformed(name: str) -> ImproperlyConfigured:
    advice = ""
    if "@" in read(name) and name not in ("CROWDSPAN_URL", "CROWDSPAN_STORAGE_URL"):
        advice = ". In a password, write / ? # [ ] as %2F %3F %23 %5B %5D."
    return ImproperlyConfigured(f"{name} must look like {URLS[name]}{advice}")


def split_url(name: str, url: str, schemes: Collection[str] | None = None) -> SplitResult:
    """A stray / ? or # in a password would make its start the port, and its end the path."""
    try:
        parts = urlsplit(url)
        _port = parts.port
    except ValueError:
        raise malformed(name) from None
    cut = "#" in url or "@" in (parts.path or parts.query)
    if cut or not parts.scheme or "://" not in url or (schemes and parts.scheme not in schemes):
        raise malformed(name)
    return parts


def misspelt() -> Iterator[tuple[str, str]]:
    """Each variable that nothing reads, with the unset one that it closely resembles."""
    unset = [name for name in KNOWN if not read(name)]
    endings = {name.removeprefix(PREFIX): name for name in unset}
    for name in sorted(os.environ.keys() - set(KNOWN)):
        if name.startswith(PREFIX):  # which would make any two look alike
            for ending in get_close_matches(name.removeprefix(PREFIX), endings, 1, 0.74):
                yield name, endings[ending]
        else:
            yield from ((name, meant) for meant in get_close_matches(name, unset, 1, 0.88))
