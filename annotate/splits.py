"""The split builder: first a proposal, then one changeset that applies exactly that."""

import hashlib
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from annotate import changesets, places, review
from annotate.corpus import Corpus
from annotate.decisions import decisions_of, in_force
from annotate.messages import Message, Refusal
from annotate.models import Answer, Changeset, Document, Project
from annotate.models.reviews import SplitProposal
from annotate.quality.splits import propose
from annotate.quality.splits.wishes import Wishes
from crowdspan.accounts.models import User

KEPT = timedelta(days=1)


def propose_splits(*, project: Project, wishes: Wishes) -> SplitProposal:
    """It changes nothing, and is not saved. The caller waits while a consensus is computed."""
    # Before the corpus is read, so that a change during the reading voids the proposal too.
    labelled, answers = _labelled(project), _answers(project)
    decided = _decided(project)
    corpus = Corpus(project)
    ids, sample = corpus.document_ids, review.sampled(project)
    sources = {pk: source for pk, source, *_ in labelled}
    records = [
        replace(record, curated_source=sources.get(pk) or None)
        for pk, record in zip(ids, corpus.records, strict=True)
    ]
    proposal = propose(
        records,
        wishes,
        unit=corpus.unit,
        labels=corpus.labels.names,
        overlap=project.overlap,
        sample={number for number, pk in enumerate(ids) if pk in sample},
        decisions=decisions_of(project, corpus.labels),
    )
    changes: list[list[Any]] = []
    for pk, old, new in zip(ids, records, proposal.records, strict=True):
        if old.spans != new.spans:
            stored = None if new.spans is None else corpus.labels.store(new.spans)
            changes.append([pk, new.split, stored])
        elif old.split != new.split:
            changes.append([pk, new.split])
    return SplitProposal(
        project=project,
        wishes=asdict(wishes),
        summary=proposal.summary,
        changes=changes,
        basis=_basis(project, changes, labelled, answers, decided),
    )


@transaction.atomic
def keep(*, proposal: SplitProposal) -> None:
    proposal.project.split_proposals.filter(created__lt=timezone.now() - KEPT).delete()
    proposal.save()


@transaction.atomic
def apply_splits(*, proposal: SplitProposal, user: User | None) -> Changeset | None:
    """New texts, and answers to documents that it leaves alone, are no reason to refuse."""
    project = proposal.project
    places.lock(project.documents.all())
    now = _labelled(project), _answers(project), _decided(project)
    if proposal.basis != _basis(project, proposal.changes, *now):
        raise Refusal(
            Message(
                "proposal_outdated",
                "Nothing was changed: labels, splits, answers or decisions have changed since "
                "this was proposed. Propose the splits again.",
            )
        )
    changes = {pk: rest for pk, *rest in proposal.changes}

    def edit(documents: list[Document]) -> None:
        for document in documents:
            document.split, *relabelled = changes[document.pk]
            for spans in relabelled:
                document.curated = spans
                document.curated_source = "" if spans is None else Document.Source.CONSENSUS

    return changesets.apply(
        project=project,
        user=user,
        kind=Changeset.Kind.SPLITS,
        document_ids=list(changes),
        edit=edit,
    )


def _labelled(project: Project) -> list[tuple[Any, ...]]:
    documents = project.documents.exclude(split=Document.Split.CROWD, curated__isnull=True)
    fields = "pk", "curated_source", "split", "reviewed", "curated"
    return list(documents.order_by("pk").values_list(*fields))


def _answers(project: Project) -> dict[int, int]:
    """By document, a number that moves when a counted answer comes, goes or is revised."""
    counted = Answer.objects.filter(Answer.COUNTED, annotator__project=project)
    return dict(counted.values_list("document").annotate(Sum("pk")))


def _decided(project: Project) -> list[int]:
    return [decision.pk for decision in in_force(project).values()]


def _basis(
    project: Project,
    changes: list[list[Any]],
    labelled: list[tuple[Any, ...]],
    answers: dict[int, int],
    decided: list[int],
) -> str:
    taken = [answers.get(pk) for pk, _split, *relabelled in changes if relabelled]
    used = {label for change in changes for spans in change[2:] for *_, label in spans or ()}
    labels = sorted(used.intersection(project.labels.values_list("pk", flat=True)))
    return hashlib.sha256(repr((labelled, taken, labels, decided)).encode()).hexdigest()
