"""The closed test's task. It imports torch, so only a job's own process imports it."""

from collections.abc import Callable
from pathlib import Path

from annotate.consensus import refresh_consensus
from annotate.corpus import plain_chunks
from annotate.corrections import labels_now, store_corrections
from annotate.decisions import decisions_of
from annotate.labels import LabelSet
from annotate.messages import Message, Refusal
from annotate.models import Project
from annotate.quality.corrections import Correction, corrections_of
from annotate.refused_jobs import fail_for
from annotate.review import UNREVIEWED
from annotate.spans.records import HELD_OUT, TRUSTED_SPLITS
from crowdspan.jobs.queue import Attempt
from learning.exams import digest, exposure_of
from learning.loop.models import ClosedTest
from learning.loop.reading import load, read
from learning.models import TrainedModel
from learning.ner.model import Model


def run_closed_test(attempt: Attempt, scratch: Path) -> None:
    test = ClosedTest.objects.get(job=attempt.job_id)
    project = test.project
    try:
        _check_untainted(test.model)
        model = load(test.model)
    except Refusal as refusal:
        fail_for(attempt, refusal)
        return
    refresh_consensus(project=project)
    labels = LabelSet.of(project)
    found, documents = _compare(test, model, labels, attempt.report)
    test.result = {
        "documents": documents,
        "corrected": len(found),
        "corrections": sum(map(len, found.values())),
    }
    with attempt.succeeding():
        test.save(update_fields=["result"])
        store_corrections(project=project, model=test.model.version, found=found, labels=labels)


def _compare(
    test: ClosedTest, model: Model, labels: LabelSet, report: Callable[[dict[str, int]], None]
) -> tuple[dict[int, list[Correction]], int]:
    """The corrections by document id, and how many documents were compared."""
    project, snapshot, names = test.project, test.model.run.snapshot, labels.names_by_id()
    settled, decided = _settled(project), decisions_of(project, labels)
    # The model's labels as the project has them now. Those that were merged are one.
    ids = dict(snapshot.labels)
    known = [names[ids[name]] for name in model.labels if ids[name] in names]
    unreviewed = project.documents.filter(UNREVIEWED, dropped=False)
    found, compared, progress = {}, 0, {"done": 0, "documents": unreviewed.count()}
    for documents, likely in read(model, unreviewed):
        current = labels_now(project, documents, labels)
        for document, spans, own in zip(documents, current, likely, strict=True):
            if digest(text := document.text) in settled:
                continue
            compared += 1
            renamed = labels.load_scored([[*span[:2], ids[span.label], p] for span, p in own])
            made = corrections_of(
                text, spans, renamed, unit=snapshot.unit, known=known, least=test.confidence
            )
            if made := [
                one
                for one in made
                if all(text[s.start : s.end] not in decided for s in one.removed + one.added)
            ]:
                found[document.pk] = made
        progress["done"] += len(documents)
        report(progress)
    return found, compared


def _settled(project: Project) -> set[str]:
    """The texts that a person has labelled for good. Their copies need no model's opinion."""
    documents = project.documents.filter(reviewed=True)
    documents |= project.documents.filter(split__in=TRUSTED_SPLITS)
    return {digest(d.text) for chunk in plain_chunks(documents) for d in chunk}


def _check_untainted(model: TrainedModel) -> None:
    """Through its corrections, what it learnt of dev and test would reach the training labels."""
    trained = set(exposure_of(model).trained)
    held_out = plain_chunks(model.project.documents.filter(split__in=HELD_OUT))
    if count := sum(digest(d.text) in trained for chunk in held_out for d in chunk):
        raise Refusal(
            Message(
                "trained_on_held_out",
                "Model %(version)s trained on documents that have since moved to dev or test "
                "(%(count)s), so its corrections could pass their labels on. Train again first.",
                version=model.version,
                count=count,
            )
        )
