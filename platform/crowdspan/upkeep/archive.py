"""A backup's file: a ZIP of tables and files, with a manifest. docs/backup.md specifies it."""

import errno
import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from msgspec import Struct, json

from annotate.messages import Message, Refusal
from crowdspan.store import flush

FORMAT, VERSION = "crowdspan-backup", 1
MANIFEST, KEY = "manifest.json", "secret-key"
PIECE = 2**20
_PART = r"/(?!\.\.?(/|$))[^/\\\x00]+"
NAMES = re.compile(
    rf"{KEY}|tables/\w+\.jsonl|(snapshots|vectors|uploads){_PART}|models{_PART}({_PART})+"
)
UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)


class Entry(Struct):
    bytes: int
    sha256: str


class Table(Struct):
    columns: list[str]
    rows: int
    last_id: int | None


class Manifest(Struct):
    format: str
    version: int
    release: str
    created: str
    database: str
    migrations: list[tuple[str, str]]
    key_digest: str  # tells whether another secret key is the same
    tables: dict[str, Table]
    entries: dict[str, Entry]
    missing: list[str]  # files that rows named, and that the install had already lost


class Writer:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self.entries: dict[str, Entry] = {}

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        digest, size = hashlib.sha256(), 0
        with self._zipped.open(name, "w", force_zip64=True) as member:
            for piece in pieces:
                digest.update(piece)
                size += member.write(piece)
        self.entries[name] = Entry(size, digest.hexdigest())

    def finish(self, manifest: Manifest) -> None:
        self._zipped.writestr(MANIFEST, json.format(json.encode(manifest), indent=1))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """Only its owner can read it, and it is on the disk before it has its name."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise Refusal(Message("not_a_file", "It is not a file. Name the file to write."))
    with TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        partial = Path(folder, "backup")
        partial.touch(mode=0o600)
        with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
            yield Writer(zipped)
        flush(partial)
        partial.replace(target)
    flush(target.parent)


class Reader:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self.manifest = self._read_manifest()

    def _read_manifest(self) -> Manifest:
        if MANIFEST not in self._zipped.namelist():
            raise Refusal(NOT_A_BACKUP)
        with _reading(MANIFEST):
            found = json.decode(self._zipped.read(MANIFEST), type=dict[str, Any])
            if found.get("format") != FORMAT:
                raise Refusal(NOT_A_BACKUP)
            if found["version"] not in range(1, VERSION + 1):
                raise too_new(found.get("release"))
            manifest = msgspec.convert(found, Manifest)
        for name in (*manifest.entries, *map(table_entry, manifest.tables)):
            if not NAMES.fullmatch(name) or name not in manifest.entries:
                raise damaged(name)
        return manifest

    def verify(self, progress: Callable[[float], None]) -> None:
        entries, done = self.manifest.entries, 0
        total = sum(entry.bytes for entry in entries.values())
        for name, entry in entries.items():
            digest = hashlib.sha256()
            for piece in self.pieces(name):
                digest.update(piece)
                done += len(piece)
                progress(done / max(done, total))
            if digest.hexdigest() != entry.sha256:
                raise damaged(name)

    def pieces(self, name: str) -> Iterator[bytes]:
        with _reading(name), self._zipped.open(name) as member:
            yield from iter(lambda: member.read(PIECE), b"")

    def rows(self, table: str) -> Iterator[list[list[Any]]]:
        name, decoder = table_entry(table), json.Decoder(list[Any])
        with _reading(name), self._zipped.open(name) as member:
            while piece := member.read(PIECE):
                yield decoder.decode_lines(piece + member.readline())


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    try:
        zipped = ZipFile(path)
    except UNREADABLE:
        with path.open("rb") as file:
            raise Refusal(CUT_SHORT if file.read(2) == b"PK" else NOT_A_BACKUP) from None
    except OSError as error:
        cause = Message("unreadable", "The file cannot be read: %(reason)s.", reason=error.strerror)
        raise Refusal(cause) from error
    with zipped:
        yield Reader(zipped)


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


NOT_A_BACKUP = Message("not_a_backup", "It is not a crowdspan backup.")
CUT_SHORT = Message("backup_cut_short", "The backup is cut short, or its end is damaged.")


def damaged(part: str) -> Refusal:
    return Refusal(Message("backup_damaged", "The backup is damaged, in %(part)s.", part=part))


def too_new(release: Any) -> Refusal:
    return Refusal(
        Message(
            "backup_too_new",
            "The backup was made by a later crowdspan (%(release)s). Upgrade, and then restore it.",
            release=release,
        )
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*UNREADABLE, msgspec.DecodeError) as error:
        raise damaged(name) from error
    except OSError as error:
        if error.errno not in (None, errno.EINVAL):  # what a wrong method or offset leads to
            raise
        raise damaged(name) from error
