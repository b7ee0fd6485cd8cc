"""Pretrained vectors in word2vec's text format. Imports no torch."""

import gzip
import zlib
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from annotate.formats.source import GZIP_MAGIC, unreadable
from annotate.messages import Message, Refusal

# Vectors of tokens that training never sees still help later, but each one makes the model
# larger. Files list the commonest tokens first.
MAX_UNSEEN = 100_000
MAX_LINE = 1 << 20  # bytes; a binary file may have no line ends at all
CHECKED_LINES = 200


@dataclass(frozen=True)
class Vectors:
    tokens: list[str]
    values: np.ndarray  # [tokens, width]


def check_vectors(path: Path) -> None:
    """Refuse a file that does not start like a vectors file, without reading all of it."""
    for number, _, fields in islice(_rows(path), CHECKED_LINES):
        _numbers(fields, path, number)


def read_vectors(path: Path, *, wanted: Container[str], key: Callable[[str], str]) -> Vectors:
    """The rows whose `key` is wanted, and the first others. Of equal keys the first wins."""
    found: dict[str, np.ndarray] = {}
    for number, token, fields in _rows(path):
        token = key(token)
        if token not in found and (len(found) < MAX_UNSEEN or token in wanted):
            found[token] = _numbers(fields, path, number)
    return Vectors(list(found), np.stack(list(found.values())))


def _rows(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Line number, token and the fields that should be its numbers."""
    width, rows = None, 0
    for number, line in _lines(path):
        # Not `split()`: an ideographic or a no-break space can be a token.
        token, *fields = line.replace("\t", " ").split(" ")
        fields = [field for field in fields if field]
        if width is None:
            if len(fields) == 1 and token.isdecimal() and fields[0].isdecimal():
                width = int(fields[0])  # the header: rows and width
                continue
            width = len(fields)
        if not width or not fields:
            raise Refusal(_not_vectors().at(str(path), number))
        if len(fields) > width and not _is_number(fields[-width - 1]):
            token, fields = " ".join([token, *fields[:-width]]), fields[-width:]  # a phrase
        if len(fields) != width:
            raise Refusal(
                Message(
                    "vector_width",
                    "This vector's width is %(found)s, but the file's is %(width)s.",
                    found=len(fields),
                    width=width,
                ).at(str(path), number)
            )
        rows += 1
        yield number, token or " ", fields
    if not rows:
        raise Refusal(Message("no_vectors", "The file has no vectors.").at(str(path)))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    number = 0
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
            while raw := stream.readline(MAX_LINE):
                number += 1
                if line := raw.decode().removeprefix("\ufeff").rstrip(" \t\r\n"):
                    yield number, line
    except UnicodeDecodeError as error:
        raise Refusal(_not_vectors().at(str(path), number)) from error
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise unreadable(str(path), error) from error


def _numbers(fields: list[str], path: Path, number: int) -> np.ndarray:
    try:
        values = np.array(fields, dtype=np.float64)
    except ValueError as error:
        raise Refusal(_not_vectors().at(str(path), number)) from error
    if not (np.abs(values) <= np.finfo(np.float32).max).all():  # also false for NaN
        raise Refusal(_not_vectors().at(str(path), number))
    return values.astype(np.float32)


def _is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _not_vectors() -> Message:
    return Message(
        "not_vectors",
        "This is not a vector. Each line must be UTF-8 text: a token, then its numbers, "
        "separated by spaces or tabs.",
    )
