"""Files that outlast a job: snapshots, vectors, models and checkpoints.

Each has a path under HOME. With shared storage that path is only this machine's copy, and the
same name in the bucket is the original. A folder has an index there, which is written after its
files and deleted before them, so that no machine ever takes a part for the whole.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import Storage, storages

INDEX = ".index"


class Unreachable(OSError):
    """The shared storage did not do what it was asked."""


def is_shared() -> bool:
    return "files" in settings.STORAGES


def keep(path: Path) -> None:
    """Make a finished file or folder last. Call it before the row that names it is committed."""
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    if not is_shared():
        for each in {*files, path, path.parent}:
            flush(each)
        return
    with bucket() as shared:
        for each in files:
            with each.open("rb") as content:
                shared.save(_key(each), File(content))
        if path.is_dir():
            names = "\n".join(each.relative_to(path).as_posix() for each in files)
            shared.save(f"{_key(path)}/{INDEX}", ContentFile(names.encode()))


def fetched(path: Path) -> Path:
    """The path, once this machine has it. If nobody has, it is for the reader to say so."""
    if path.exists() or not is_shared():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    key = _key(path)
    with bucket() as shared, TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        if shared.exists(f"{key}/{INDEX}"):
            with shared.open(f"{key}/{INDEX}") as index:
                for name in index.read().decode().splitlines():
                    _download(shared, f"{key}/{name}", partial / name)
        elif shared.exists(key):
            _download(shared, key, partial)
        else:
            return path
        try:
            partial.replace(path)
        except OSError:
            if not path.exists():  # else another process was quicker
                raise
    return path


def exists(path: Path) -> bool:
    """Whether the original does, and is whole."""
    if not is_shared():
        return path.exists()
    with bucket() as shared:
        return shared.exists(f"{_key(path)}/{INDEX}") or shared.exists(_key(path))


def listed(folder: Path) -> list[Path]:
    """The originals directly in a folder, whole or not."""
    if not is_shared():
        return sorted(folder.glob("*"))
    with bucket() as shared:
        return sorted(folder / name for names in shared.listdir(_key(folder)) for name in names)


def written(path: Path) -> datetime | None:
    """When the original, or anything in it, was last written. None if it is gone."""
    if not is_shared():
        return written_here(path)
    with bucket() as shared:
        return max(map(shared.get_modified_time, _keys(shared, _key(path))), default=None)


def written_here(path: Path) -> datetime | None:
    with suppress(FileNotFoundError):
        times = [each.lstat().st_mtime for each in (path, *path.rglob("*"))]
        return datetime.fromtimestamp(max(times), UTC)
    return None


def discard(path: Path) -> None:
    """The original, and this machine's copy."""
    if is_shared():
        with bucket() as shared:
            for key in sorted(_keys(shared, _key(path)), key=lambda k: not k.endswith(INDEX)):
                shared.delete(key)
    discard_here(path)


def discard_here(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """A file's content, or a folder's names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def bucket(name: str = "files") -> Iterator[Storage]:
    """One of the shared storages. Its client's many errors leave the block as one."""
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield storages[name]
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise Unreachable(f"The shared storage cannot be used: {error}") from error


def _key(path: Path) -> str:
    return path.relative_to(settings.HOME).as_posix()


def _keys(shared: Storage, key: str) -> list[str]:
    folders, files = shared.listdir(key)
    if not (folders or files):
        return [key] if shared.exists(key) else []
    inner = [found for name in folders for found in _keys(shared, f"{key}/{name}")]
    return [*(f"{key}/{name}" for name in files), *inner]


def _download(shared: Storage, key: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with shared.open(key) as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)
