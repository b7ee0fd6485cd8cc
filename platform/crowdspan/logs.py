"""Log lines, plain or as JSON. Secrets are taken out last, so tracebacks lose theirs too."""

import json
import logging
import logging.config
import re
import sys
import threading
from contextvars import ContextVar
from copy import copy
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from django.conf import settings

from crowdspan import cluster
from crowdspan.outages import outage
from crowdspan.variables import read

HIDDEN = "[hidden]"
SHORTEST = 8  # a shorter password is hidden only in a URL, since it may be any word
VARIABLES = ("CROWDSPAN_METRICS_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PGPASSWORD")
URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)(\S+)(?=@)")
# Each keeps its first group.
SHAPES = (
    URL_PASSWORD,
    re.compile(r"((?:/|%2F)(?:setup|reset|join|work)(?:/|%2F))[\w-]{20,}", re.IGNORECASE),
    re.compile(r"\b((?:Bearer|Basic|Token) )[\w+/=.~-]{16,}"),
    re.compile(r"((?:password\d?|sessionid|token|secret|signature)=)[^\s&;]+", re.IGNORECASE),
    re.compile(r"\b([0-9a-f]{12})[0-9a-f]{52}\b"),  # an API token, or a file's hash
)

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def without_secrets(text: str) -> str:
    known = {settings.SECRET_KEY, *map(read, VARIABLES)}
    for name in cluster.VARIABLES:
        if found := URL_PASSWORD.search(read(name)):
            known |= {found[2], unquote(found[2])}
    for secret in sorted((s for s in known if len(s) >= SHORTEST), key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    for shape in SHAPES:
        text = shape.sub(rf"\1{HIDDEN}", text)
    return text


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool = False) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        if record.exc_info and record.name == "django.request" and outage(record.exc_info[1]):
            # Every request meets it, and the tracebacks would all say the same.
            record.msg, record.args = "%s: %r", (record.getMessage(), record.exc_info[1])
            record.exc_info = record.exc_text = None
        # Django logs a 5xx reply once the middleware has returned.
        request = request_id.get() or getattr(getattr(record, "request", None), "id", None)
        if not self._as_json:
            record.name = f"{record.name} [{request}]" if request else record.name
            return without_secrets(super().format(record))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": without_secrets(record.getMessage()),
            **({"request": request} if request else {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = without_secrets(self.formatException(record.exc_info))
        return json.dumps(line)


def configure(config: dict[str, Any]) -> None:
    """A crash goes through the log too."""
    logging.config.dictConfig(config)
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = _crashed
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda crash: _crashed(*crash[:3])


def _crashed(*exc_info: Any) -> None:
    if not issubclass(exc_info[0], SystemExit):
        logging.getLogger("crowdspan").critical("Stopped by an error", exc_info=exc_info)
