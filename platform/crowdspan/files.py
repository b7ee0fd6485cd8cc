"""Writing a file or a folder so that it appears whole or not at all."""

import errno
import gzip
import os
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


def write_folder(path: Path, files: Iterable[tuple[str, bytes | Iterable[bytes]]]) -> None:
    """`files` gives each one's path inside it, and content. Only an empty folder is replaced."""
    target = path.resolve()
    if target.exists() and any(target.iterdir()):
        raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY))
    with TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder, "partial")
        partial.mkdir()
        for name, content in files:
            (partial / name).parent.mkdir(exist_ok=True)
            with (partial / name).open("xb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
        partial.replace(target)


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    zipped = path.suffix == ".gz"  # with no time stamp, so that the same content is the same file
    with gzip.GzipFile(path, "wb", 3, mtime=0) if zipped else path.open("wb") as file:
        file.writelines(chunks)
