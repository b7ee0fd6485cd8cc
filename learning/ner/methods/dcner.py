"""DCNER ("Distill and Calibrate: Denoising Inconsistent Labeling Instances for Chinese NER").

Taggers trained on folds of the noisy split disagree where its labels are inconsistent. Their
predictions distil it into a corpus with more and longer spans and one with fewer and shorter.
A tagger learns each, and a calibration network learns from the clean split which to believe.
"""

from collections.abc import Callable, Sequence

from annotate.spans.span import Span
from learning.ner.batches import Answer, Example
from learning.ner.calibrator import Calibrator
from learning.ner.distill import Spans, high_density, low_density
from learning.ner.options import FOLDS
from learning.ner.run import Run
from learning.ner.tagger import Tagger
from learning.ner.trainer import Objective, Reference

STAGES = (*(f"fold-{fold + 1}" for fold in range(FOLDS)), "high", "low", "calibration")
CHUNK = 4000  # texts that a fold's tagger predicts between two signs of life


def train(run: Run) -> Calibrator:
    noisy = run.layers["noisy"]
    predictions = self_train(run, noisy)
    high = train_distilled(run, "high", high_density, noisy, predictions)
    low = train_distilled(run, "low", low_density, noisy, predictions)
    return calibrate(run, high, low)


def self_train(run: Run, noisy: Sequence[Example]) -> list[list[Spans]]:
    """For each noisy text, what each fold's tagger predicts."""
    folds = run.random.permutation(len(noisy)) % FOLDS
    predictions: list[list[Spans]] = [[] for _ in noisy]
    for fold in range(FOLDS):
        rest = [example for example, own in zip(noisy, folds, strict=True) if own != fold]
        left_out = [
            Reference(text, text.in_characters(answer.spans))
            for (text, answers), own in zip(noisy, folds, strict=True)
            if own == fold
            for answer in answers
        ]
        tagger = run.new(Tagger, hidden=run.settings.fold_hidden)
        run.fit(STAGES[fold], Objective(tagger), rest, dev=left_out)
        for first in range(0, len(noisy), CHUNK):
            run.progress.step(1.0)
            chunk = [example.text.ids for example in noisy[first : first + CHUNK]]
            for index, tagged in enumerate(tagger.tag(chunk), start=first):
                predictions[index].append(tagged.spans)
    return predictions


def train_distilled(
    run: Run,
    stage: str,
    distil: Callable[[Spans, Sequence[Spans]], tuple[Span, ...]],
    noisy: Sequence[Example],
    predictions: Sequence[Sequence[Spans]],
) -> Tagger:
    distilled = [
        Example(text, [Answer(distil(answer.spans, predicted)) for answer in answers])
        for (text, answers), predicted in zip(noisy, predictions, strict=True)
    ]
    tagger = run.new(Tagger)
    run.fit(stage, Objective(tagger), distilled)
    return tagger


def calibrate(run: Run, high: Tagger, low: Tagger) -> Calibrator:
    calibrator = run.new(Calibrator)
    calibrator.copy(high, low)
    run.fit("calibration", Objective(calibrator), run.layers["clean"])
    return calibrator
