"""A file's lines, as text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from annotate.messages import Message, Refusal

GZIP_MAGIC = b"\x1f\x8b"


@dataclass
class Source:
    name: str
    encoding: str
    data: bytes
    notices: list[Message] = field(default_factory=list)  # what a reader did that it should say

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, with its number and without its ending."""
        stream = io.TextIOWrapper(io.BytesIO(self.data), self.encoding)
        for number, line in enumerate(stream, start=1):
            # Files that were joined with `cat` have a byte order mark at each seam.
            line = line.removesuffix("\n").removeprefix("\ufeff")
            if line.strip():
                yield number, line


def unreadable(name: str, error: Exception) -> Refusal:
    reason = getattr(error, "strerror", None) or str(error)
    return Refusal(
        Message("unreadable", "The file cannot be read: %(reason)s.", reason=reason).at(name)
    )


def open_source(path: Path, *, name: str | None = None, encoding: str | None = None) -> Source:
    """Read a plain or gzipped file. `name` is what messages call it."""
    name = name or str(path)
    try:
        data = path.read_bytes()
        if data.startswith(GZIP_MAGIC):
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(name, error) from error

    if encoding is None:
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise Refusal(
            Message(
                "not_text", "This is not a text file. If it is, name its encoding (--encoding)."
            ).at(name)
        )
    _check_decodes(data, encoding, name)
    return Source(name, encoding.lower(), data)


def _check_decodes(data: bytes, encoding: str, name: str) -> None:
    """Through a stream, as `lines` reads: `bytes.decode` accepts files that a stream does not."""
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding)
    except (LookupError, ValueError) as error:
        raise Refusal(
            Message("unknown_encoding", "“%(encoding)s” is not an encoding.", encoding=encoding)
        ) from error
    try:
        stream.read()
    except UnicodeError as error:
        line = None
        if isinstance(error, UnicodeDecodeError):
            with suppress(UnicodeError):
                line = error.object[: error.start].decode(encoding).count("\n") + 1
        raise Refusal(
            Message(
                "wrong_encoding",
                "This is not valid %(encoding)s. Name the file's encoding (--encoding).",
                encoding=encoding,
            ).at(name, line)
        ) from error
