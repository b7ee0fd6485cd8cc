"""A project's pretrained vectors. Runs name them, so that no request names a server path."""

import hashlib
from functools import partial
from pathlib import Path

from django.conf import settings

from annotate.messages import Message, Refusal
from annotate.models import Project
from crowdspan import store
from crowdspan.files import write_whole
from learning.models import Vectors
from learning.ner.vectors import check_vectors


def vectors_path(sha256: str) -> Path:
    return settings.HOME / "vectors" / sha256


def fetched_vectors(sha256: str) -> str | None:
    """As a run's `vectors` option. A run without any has an empty digest."""
    return str(store.fetched(vectors_path(sha256))) if sha256 else None


def calling_it(name: str, path: Path, refusal: Refusal) -> Refusal:
    """The same refusal, with the file at `path` called by the name that its user knows."""
    renamed = Refusal(
        *(
            message.at(name, message.params["line"])
            if message.params.get("file") == str(path)
            else message
            for message in refusal.messages
        )
    )
    renamed.__cause__ = refusal.__cause__
    return renamed


def add_vectors(*, project: Project, path: Path, name: str) -> Vectors:
    """Keep a copy. It takes the place of an earlier file of that name in later runs."""
    try:
        check_vectors(path)
    except Refusal as refusal:
        raise calling_it(name, path, refusal) from None
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if not store.exists(vectors_path(sha256)):
            file.seek(0)
            vectors_path(sha256).parent.mkdir(exist_ok=True)
            write_whole(vectors_path(sha256), iter(partial(file.read, 2**20), b""))
            store.keep(vectors_path(sha256))
    return project.vectors.update_or_create(name=name, defaults={"sha256": sha256})[0]


def find_vectors(project: Project, name: str) -> Vectors:
    if found := project.vectors.filter(name=name).first():
        return found
    raise Refusal(
        Message(
            "unknown_vectors",
            "The project has no vectors called “%(name)s”. Upload them on the Training page.",
            name=name,
        )
    )
