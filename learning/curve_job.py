"""The learning curve's task. It imports torch, so only a job's own process imports it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction

from annotate.messages import Refusal
from annotate.quality.judging import growth
from annotate.quality.judging.scores import Case, f1, tally
from annotate.refused_jobs import fail_for
from annotate.spans.records import Record
from crowdspan.jobs.queue import Attempt
from learning.curves import CurveOptions
from learning.models import Curve
from learning.ner.model import Prediction
from learning.ner.options import MAX_SEED
from learning.ner.plan import Plan, make_plan
from learning.ner.training import train
from learning.snapshots import thaw

Point = tuple[str, float]  # a series, and a share
WHOLE = ("labels", 1.0)  # where both series end


def draw_curve(attempt: Attempt, scratch: Path) -> None:
    curve = Curve.objects.get(job=attempt.job_id)
    try:
        curve.result = Drawing(curve, attempt).result()
    except Refusal as refusal:
        fail_for(attempt, refusal)
        return
    with attempt.succeeding():
        curve.save(update_fields=["result"])


class Drawing:
    """Every run is scored on the same dev documents. Test plays no part.

    Each run's counts are stored as it ends, so a later attempt trains only the others.
    """

    def __init__(self, curve: Curve, attempt: Attempt) -> None:
        self.curve, self.attempt = curve, attempt
        self.began = time.monotonic() - curve.result.get("seconds", 0)
        self.finished: list[list[int]] = curve.result.get("finished", [])  # flat, in order
        self.options, self.unit = CurveOptions(**curve.options), curve.snapshot.unit
        self.labels = [name for name, _id in curve.snapshot.labels]
        records = thaw(curve.snapshot)
        plan = make_plan(records, self.options.of_run(), unit=self.unit, labels=self.labels)
        self.notices = [notice for notice in plan.notices if notice.code == "held_out"]
        self.dev = [Record(item.text, spans=item.spans, split="dev") for item in plan.dev]
        self.records = growth.labelled(plan.records)
        self.no_review = growth.why_no_review(self.records)

    def result(self) -> dict[str, Any]:
        points = [("labels", share) for share in growth.SHARES["labels"]]
        if not self.no_review:
            points += [("review", share) for share in growth.SHARES["review"][:-1]]
        counts = self._train_at(points)
        result: dict[str, Any] = {"labels": self._series("labels", counts)}
        if self.no_review:
            nothing = dict.fromkeys(("answer", "gain", "interval"))
            result["review"] = {**nothing, "advice": self.no_review.to_json(), "points": []}
        else:
            result["review"] = self._series("review", {**counts, ("review", 1.0): counts[WHOLE]})
        return {
            **result,
            "dev_documents": len(self.dev),
            "seconds": time.monotonic() - self.began,
            "notices": [notice.to_json() for notice in self.notices],
        }

    def _train_at(self, points: Sequence[Point]) -> dict[Point, np.ndarray]:
        """Each point's (dev documents, repeats, 3)."""
        seeds = [(self.options.seed + n) % (MAX_SEED + 1) for n in range(self.options.repeats)]
        runs = [(point, seed) for point in points for seed in seeds]
        costs = [len(growth.share_of(self.records, *point, seed)) for point, seed in runs]
        found: dict[Point, list[np.ndarray]] = {point: [] for point in points}
        for number, (point, seed) in enumerate(runs):
            place = {"run": number + 1, "runs": len(runs)}
            span = sum(costs[:number]) / sum(costs), costs[number] / sum(costs)
            if number == len(self.finished):
                records = growth.share_of(self.records, *point, seed)
                counts = self._train(records, seed, place, span)
                self._keep(counts, {**place, "done": round(sum(span), 3)})
            found[point].append(np.reshape(self.finished[number], (-1, 1, 3)))
        return {point: np.concatenate(own, axis=1, dtype=float) for point, own in found.items()}

    def _keep(self, counts: np.ndarray, progress: dict[str, Any]) -> None:
        self.finished.append(counts.astype(int).ravel().tolist())
        self.curve.result = {"finished": self.finished, "seconds": time.monotonic() - self.began}
        with transaction.atomic():
            self.attempt.report(progress)  # which stops an attempt that has been superseded
            self.curve.save(update_fields=["result"])

    def _train(
        self, records: list[Record], seed: int, place: dict[str, int], span: tuple[float, float]
    ) -> np.ndarray:
        found: dict[str, Prediction] = {}

        def on_progress(event: dict[str, Any]) -> None:
            self.attempt.report({**place, "done": round(span[0] + span[1] * event["done"], 3)})

        def on_scored(plan: Plan, predictions: Mapping[str, Prediction]) -> None:
            found.update(predictions)

        try:
            train(
                [*records, *self.dev],
                replace(self.options.of_run(), seed=seed),
                unit=self.unit,
                labels=self.labels,
                out=None,
                on_progress=on_progress,
                on_scored=on_scored,
            )
        except Refusal as refusal:  # a share with no span teaches nothing, and that is its score
            if not set(refusal.codes) <= {"no_spans", "nothing_labelled"}:
                raise
        nothing = Prediction((), ())
        return tally([Case(r.text, r.spans or (), *found.get(r.text, nothing)) for r in self.dev])

    def _series(self, series: str, counts: Mapping[Point, np.ndarray]) -> dict[str, Any]:
        points = []
        for share in growth.SHARES[series]:
            scores = f1(counts[series, share].sum(axis=0))
            texts = growth.size_of(growth.share_of(self.records, series, share, 0), series)
            points.append(
                {"share": share, "texts": texts, "f1": scores.mean(), "runs": scores.tolist()}
            )
        return {**growth.verdict(series, counts[series, 0.5], counts[WHOLE]), "points": points}
