"""The folder that holds an install's database, key and files."""

import secrets
from pathlib import Path

from filelock import FileLock


def secret_key(home: Path) -> str:
    """The install's key. The first call makes it, and the folder."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
