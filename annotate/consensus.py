"""The consensus layer: kept for each method, and brought up to date when it is asked for."""

from django.db import transaction

from annotate.corpus import Corpus, slices
from annotate.labels import Stored
from annotate.models import Consensus, Document, Project
from annotate.quality.consensus import DEFAULT_METHOD, consensus
from annotate.reports import Data, dated


def refresh_consensus(*, project: Project, method: str = DEFAULT_METHOD) -> Data:
    """Its `method`, and how many `documents` and `spans` it has."""

    def compute(corpus: Corpus) -> Data:
        layer = consensus(
            corpus.records, method=method, unit=corpus.unit, labels=corpus.labels.names
        )
        rows = [
            (document_id, None if spans is None else corpus.labels.store(spans))
            for document_id, spans in zip(corpus.document_ids, layer, strict=True)
        ]
        for chunk in slices(rows):
            _save(dict(chunk), method)
        found = [spans for spans in layer if spans is not None]
        return {"method": method, "documents": len(found), "spans": sum(map(len, found))}

    return dated(project, f"consensus/{method}", compute)


def consensus_of(documents: list[Document], method: str = DEFAULT_METHOD) -> dict[int, Stored]:
    """By document id, as of the last refresh. A document with no counted answer has none."""
    rows = Consensus.objects.filter(method=method, document__in=[d.pk for d in documents])
    return dict(rows.values_list("document", "spans"))


def _save(layer: dict[int, Stored | None], method: str) -> None:
    rows = Consensus.objects.filter(method=method)
    known = dict(rows.filter(document__in=list(layer)).values_list("document", "spans"))
    changed = {pk: spans for pk, spans in layer.items() if spans != known.get(pk)}
    if not changed:
        return
    with transaction.atomic():
        rows.filter(document__in=[pk for pk, spans in changed.items() if spans is None]).delete()
        Consensus.objects.bulk_create(
            [
                Consensus(document_id=pk, method=method, spans=spans)
                for pk, spans in changed.items()
                if spans is not None
            ],
            update_conflicts=True,
            unique_fields=["document", "method"],
            update_fields=["spans"],
        )
