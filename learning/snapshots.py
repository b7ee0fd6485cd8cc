"""Freezing a project for a run, so that later work changes neither the run nor its scores."""

import gzip
import hashlib

from annotate.corpus import Corpus
from annotate.formats import native
from annotate.formats.registry import read_records
from annotate.messages import Message, Refusal
from annotate.models import Project
from annotate.spans.records import Record
from crowdspan.files import write_whole
from learning.models import Snapshot


def freeze(*, project: Project, corpus: Corpus) -> Snapshot:
    """Write the file. The caller saves the row with its run."""
    content = "".join(map(native.write, corpus.records)).encode()
    snapshot = Snapshot(
        project=project,
        sha256=hashlib.sha256(content).hexdigest(),
        unit=corpus.unit,
        labels=[[label.name, label.pk] for label in corpus.labels.labels],
        documents=len(corpus.records),
        data_version=corpus.data_version,
    )
    snapshot.path.parent.mkdir(exist_ok=True)
    write_whole(snapshot.path, [content])
    return snapshot


def thaw(snapshot: Snapshot) -> list[Record]:
    records = read_records(snapshot.path, format="jsonl", encoding="utf-8")
    with gzip.open(snapshot.path) as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != snapshot.sha256:
            raise Refusal(
                Message("snapshot_changed", "The snapshot's file has changed. Start the run again.")
            )
    return records
