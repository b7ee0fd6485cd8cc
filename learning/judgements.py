"""A model's scores and errors, and two models side by side, as pages, API and command give them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from annotate.formats.native import spans_json
from annotate.labels import LabelSet
from annotate.messages import Message, Refusal
from annotate.quality.judging import paired
from annotate.quality.judging.errors import Error, errors
from annotate.quality.judging.reliability import reliability
from annotate.quality.judging.scores import Case, by_familiarity, by_label
from annotate.quality.kinds import KINDS
from annotate.wording import figure, worded_json
from learning.exams import cases_of, exposure_of, fair_exam
from learning.models import TrainedModel
from learning.predictions import names_now

Progress = Callable[[float], None]


class Judgement:
    def __init__(
        self, model: TrainedModel, split: str, on_progress: Progress = lambda share: None
    ) -> None:
        self.model, self.split, self.exposure = model, split, exposure_of(model)
        self.exam = fair_exam(model.project, split, [self.exposure])
        self.cases = cases_of(model, self.exam, on_progress)
        self._errors = errors(self.cases)

    def describe(self) -> dict[str, Any]:
        scores = by_label(self.cases, LabelSet.of(self.model.project).names)
        notices = [*self.exam.notices, *_unknown_labels(self.model, self.cases)]
        then = self.model.result[self.split]
        if then and figure(then["f1"]) != figure(scores["f1"]):
            notices.append(
                Message(
                    "split_changed",
                    "The run reported an F1 of %(f1)s. The documents or their labels have changed "
                    "since.",
                    f1=figure(then["f1"]),
                )
            )
        return {
            "model": self.model.version,
            "split": self.split,
            "documents": len(self.cases),
            **scores,
            "kinds": self.kinds(),
            "mentions": by_familiarity(self.cases, set(self.exposure.mentions)),
            "reliability": reliability(self.cases),
            "notices": [worded_json(notice.to_json()) for notice in notices],
        }

    def check_label(self, label: str) -> None:
        """A mistyped one would seem to have no errors."""
        names = [*LabelSet.of(self.model.project).names, *names_now(self.model).values()]
        if label not in names:
            raise Refusal(
                Message(
                    "unknown_label",
                    "“%(label)s” is not one of this project's labels: %(labels)s.",
                    label=label,
                    labels=", ".join(dict.fromkeys(names)),
                )
            )

    def kinds(self, label: str | None = None) -> dict[str, int]:
        counts = Counter(error.kind for error, _ in self.errors(label=label))
        return {kind: counts[kind] for kind in KINDS}

    def errors(self, kind: str | None = None, label: str | None = None) -> list[tuple[Error, int]]:
        return [
            (error, times)
            for error, times in self._errors
            if kind in (None, error.kind) and (label is None or label in error.labels)
        ]

    def describe_error(self, error: Error, times: int) -> dict[str, Any]:
        document = self.exam.documents[error.case]
        return {
            "document": document.public_id,
            "text": document.text,
            "kind": error.kind,
            "mention": error.mention,
            "times": times,
            "predicted": error.found and error.found._asdict(),
            "expected": error.expected and error.expected._asdict(),
            "confidence": error.confidence,
        }


class Comparison:
    """On the same documents, with the same labels, none of which either model trained on."""

    def __init__(
        self,
        model: TrainedModel,
        other: TrainedModel,
        split: str,
        on_progress: Progress = lambda share: None,
    ) -> None:
        if model == other:
            raise Refusal(Message("same_model", "Choose two different models to compare."))
        self.model, self.other, self.split = model, other, split
        self.exam = fair_exam(model.project, split, [exposure_of(model), exposure_of(other)])
        self.ours = cases_of(model, self.exam, lambda share: on_progress(share / 2))
        self.theirs = cases_of(other, self.exam, lambda share: on_progress((1 + share) / 2))
        self.differing = paired.differing(self.ours, self.theirs)

    def describe(self) -> dict[str, Any]:
        compared = paired.compare(self.ours, self.theirs, LabelSet.of(self.model.project).names)
        notices = list(self.exam.notices)
        for model in (self.model, self.other):
            notices += _unknown_labels(model, self.ours)
        return {
            "model": self.model.version,
            "against": self.other.version,
            "split": self.split,
            "documents": len(self.ours),
            **compared,
            "verdict": worded_json(self._verdict(compared).to_json()),
            "differing": len(self.differing),
            "better": sum(lead > 0 for _, lead in self.differing),
            "worse": sum(lead < 0 for _, lead in self.differing),
            "notices": [worded_json(notice.to_json()) for notice in notices],
        }

    def describe_text(self, case: int, lead: int) -> dict[str, Any]:
        ours, theirs = self.ours[case], self.theirs[case]
        return {
            "document": self.exam.documents[case].public_id,
            "text": ours.text,
            "lead": lead,
            "expected": [span._asdict() for span in ours.expected],
            "spans": spans_json(ours.found, ours.confidences),
            "other_spans": spans_json(theirs.found, theirs.confidences),
        }

    def _verdict(self, compared: dict[str, Any]) -> Message:
        gap, versions = compared["difference"] or 0.0, (self.model.version, self.other.version)
        ahead, behind = versions if gap >= 0 else versions[::-1]
        told = {"ahead": ahead, "behind": behind, "gap": figure(abs(gap))}
        chance = compared["p_value"]
        told["p"] = "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"
        if compared["significant"]:
            return Message(
                "better_model",
                "Model %(ahead)s is better than model %(behind)s, by %(gap)s of F1. Chance is "
                "unlikely to explain that (%(p)s).",
                **told,
            )
        return Message(
            "models_alike",
            "These documents cannot tell models %(ahead)s and %(behind)s apart: a gap of %(gap)s "
            "of F1 may be chance (%(p)s).",
            **told,
        )


def _unknown_labels(model: TrainedModel, cases: Sequence[Case]) -> list[Message]:
    unknown = {span.label for case in cases for span in case.expected}
    if not (unknown := unknown.difference(names_now(model).values())):
        return []
    return [
        Message(
            "labels_since",
            "Model %(version)s is older than these labels, so it misses them all: %(labels)s.",
            version=model.version,
            labels=", ".join(sorted(unknown)),
        )
    ]
