"""Writing a file so that it appears whole or not at all."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """Gzipped if the name ends in .gz."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        _write(path, chunks)
        return
    target = path.resolve()
    with TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder, path.name)
        _write(partial, chunks)
        partial.replace(target)


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    with (
        gzip.open(path, "wb", compresslevel=3) if path.suffix == ".gz" else path.open("wb") as file
    ):
        file.writelines(chunks)
