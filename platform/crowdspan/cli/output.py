"""Printing. Results go to stdout, everything else to stderr, and users' text stays text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from annotate.messages import Message, Refusal
from annotate.wording import figure
from crowdspan.files import write_whole

# A terminal would obey these.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def show_json(data: dict[str, Any]) -> None:
    print(json.dumps(data, ensure_ascii=False))


def check_not_own(path: Path, *, whole_home: bool = False) -> None:
    """No output may replace the database or the key. A backup must stay out of the whole home."""
    target, database = path.resolve(), Path(connection.settings_dict["NAME"]).resolve()
    own = [Path(f"{database}{ending}") for ending in ("", "-wal", "-shm")]
    inside = target.is_relative_to(settings.HOME) and target.parent != settings.HOME / "backups"
    if target in (*own, settings.HOME / "secret-key") or (whole_home and inside):
        cause = Message(
            "inside_home",
            "It is among the install's own files. Choose a place outside CROWDSPAN_HOME.",
        )
        raise Refusal(cause.at(name_of(path)))


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    check_not_own(path)
    try:
        write_whole(path, chunks)
    except OSError as error:
        cause = Message(
            "unwritable", "The file cannot be written: %(reason)s.", reason=error.strerror
        )
        raise Refusal(cause.at(name_of(path))) from error


def name_of(path: Path) -> str:
    """A file's name need not be UTF-8, but what is stored and printed must."""
    return str(path).encode(errors="replace").decode()


def parsed(jsonl: Iterable[str]) -> list[Any]:
    """The records in pieces of JSONL, for `--json`."""
    return [json.loads(line) for piece in jsonl for line in piece.split("\n") if line]


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _cell(value: Any) -> str:
    return figure(value) if value is None or isinstance(value, float) else printable(str(value))
