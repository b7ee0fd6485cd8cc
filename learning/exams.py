"""The documents that models may be scored on, and what the models find in them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from django.conf import settings

from annotate.corpus import Plain, plain_chunks, slices
from annotate.labels import LabelSet, Stored
from annotate.messages import Message, Refusal
from annotate.models import Project
from annotate.quality.judging.scores import Case
from annotate.spans.span import Span, in_order
from learning.models import Exposure, TrainedModel
from learning.predictions import kept_predictions

WHILE_WAITING = 5000  # characters that a transformer may read for a page: some 15 seconds
STEP = 200  # documents between two reports of progress
EMPTY = {
    "dev": Message(
        "empty_split", "The dev split has no labelled documents. Review some, and move them there."
    ),
    "test": Message(
        "empty_split", "The test split has no labelled documents. Review some, and move them there."
    ),
}


@dataclass
class Exam:
    documents: list[Plain]
    expected: list[tuple[Span, ...]]  # under the labels' present names
    notices: list[Message]

    def without(self, digests: set[str]) -> "Exam":
        kept = [at for at, d in enumerate(self.documents) if digest(d.text) not in digests]
        notices = list(self.notices)
        if left_out := len(self.documents) - len(kept):
            notices.append(
                Message(
                    "met_before",
                    "Documents left out because a model was trained or chosen on their text: "
                    "%(count)s.",
                    count=left_out,
                )
            )
        return Exam(
            [self.documents[at] for at in kept], [self.expected[at] for at in kept], notices
        )


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def exposure_of(model: TrainedModel) -> Exposure:
    if exposure := Exposure.objects.filter(model=model).first():
        return exposure
    raise Refusal(
        Message(
            "no_exposure",
            "Model %(version)s has no record of what it trained on, so it cannot be scored fairly. "
            "Train it again.",
            version=model.version,
        )
    )


def fair_exam(project: Project, split: str, exposures: Sequence[Exposure]) -> Exam:
    """The split as it is now, less every text that any of these models trained on."""
    labels = LabelSet.of(project)
    rows = project.documents.filter(split=split, curated__isnull=False, dropped=False)
    documents = [document for chunk in plain_chunks(rows) for document in chunk]
    exam = Exam(documents, [labels.load(document.curated or []) for document in documents], [])
    if split == "dev" and not documents:
        ordered = sorted(exposures, key=lambda exposure: exposure.pk)  # the later labels win
        exam = exam_of(project, {k: v for one in ordered for k, v in one.held_out.items()})
        exam.notices.append(
            Message(
                "judged_on_held_out",
                "There is no dev split, so these are the texts that training held out. "
                "The scores are only as good as their labels.",
            )
        )
    if not exam.documents:
        raise Refusal(EMPTY[split].having(split=split))
    met = {text for exposure in exposures for text in exposure.trained}
    if split == "test":
        met.update(text for exposure in exposures for text in exposure.chosen_on)
    exam = exam.without(met)
    if not exam.documents:
        raise Refusal(
            Message(
                "all_met_before",
                "A model was trained or chosen on every text in %(split)s, so none can score it "
                "fairly. Move new documents there, or train again.",
                split=split,
            )
        )
    return exam


def exam_of(project: Project, spans: Mapping[str, Stored]) -> Exam:
    """By document key. A document that has since been reviewed has better labels than these."""
    names = LabelSet.of(project).names_by_id()
    documents = [
        document
        for keys in slices(list(spans))
        for chunk in plain_chunks(project.documents.filter(key__in=keys, dropped=False))
        for document in chunk
    ]
    stored = [(d.curated or []) if d.trusted else spans[d.key] for d in documents]
    expected = [
        in_order(Span(s, e, names[pk]) for s, e, pk in own if pk in names) for own in stored
    ]
    return Exam(documents, expected, [])


def cases_of(
    model: TrainedModel,
    exam: Exam,
    on_progress: Callable[[float], None] = lambda share: None,
) -> list[Case]:
    """A run keeps its own predictions, so only documents that came later are new to its model."""
    if model.has_transformer and settings.MODEL_SOCKET:
        known = set(model.predictions.values_list("document", flat=True))
        if sum(len(d.text) for d in exam.documents if d.pk not in known) > WHILE_WAITING:
            raise Refusal(
                Message(
                    "too_slow_to_judge",
                    "Model %(version)s has yet to read many of these documents, which takes too "
                    "long for a page. Run this once on the server: crowdspan judge %(project)s "
                    "--model %(version)s --split %(split)s",
                    version=model.version,
                    project=model.project.slug,
                    split="test" if exam.documents[0].split == "test" else "dev",
                )
            )
    predicted = []
    for start in range(0, len(exam.documents), STEP):
        on_progress(start / len(exam.documents))
        predicted += kept_predictions(model, exam.documents[start : start + STEP])
    return [
        Case(document.text, expected, *found)
        for document, expected, found in zip(exam.documents, exam.expected, predicted, strict=True)
    ]
