"""A project's rows as the plain records that reports, exports and training read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db.models import QuerySet

from annotate.labels import LabelSet
from annotate.models import Answer, Document, Project
from annotate.models.answers import Purpose
from annotate.spans.records import Annotation, Record

CHUNK = 900  # rows read or written at a time

Item = TypeVar("Item")


def slices(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))


def in_chunks(documents: QuerySet[Document]) -> Iterator[list[Document]]:
    """In import order and constant memory, with no transaction or cursor left open."""
    last = 0
    while chunk := list(documents.filter(pk__gt=last).order_by("pk")[:CHUNK]):
        yield chunk
        last = chunk[-1].pk


def to_records(
    documents: Sequence[Document], labels: LabelSet, *, uncounted: bool = False
) -> list[Record]:
    """With `uncounted`, the skipped, flagged and surplus answers come too."""
    answers = Answer.objects.filter(document__in=[document.pk for document in documents])
    answers = answers.filter(purpose=Purpose.WORK) if uncounted else answers.filter(Answer.COUNTED)
    rows: Iterable[Any] = answers.order_by("pk").values_list(
        "document", "annotator__name", "spans", "status", "created", "seconds", "comment", "meta"
    )
    annotations = defaultdict(list)
    for document_id, annotator, spans, *details in rows:
        annotations[document_id].append(Annotation(annotator, labels.load(spans), *details))
    return [
        Record(
            text=document.text,
            id=document.public_id,
            annotations=tuple(annotations[document.pk]),
            spans=None if document.curated is None else labels.load(document.curated),
            split=document.split,
            trusted=document.trusted,
            meta=document.meta,
        )
        for document in documents
    ]


class Corpus:
    """A whole project in memory, as of `data_version` or later."""

    def __init__(self, project: Project) -> None:
        project.refresh_from_db(fields=["unit", "data_version"])
        self.data_version = project.data_version
        self.unit = project.unit
        self.labels = LabelSet.of(project)
        self.document_ids: list[int] = []
        self.records: list[Record] = []
        for chunk in in_chunks(project.documents.all()):
            self.document_ids += [document.pk for document in chunk]
            self.records += to_records(chunk, self.labels)
