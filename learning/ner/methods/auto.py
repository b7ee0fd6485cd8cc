"""The default method. `recipe` sizes it to the project and the machine, and dev makes its choices.

A tagger learns the mended labels of every text, and is tuned on the trusted ones. Where the
untrusted labels are wrong in ways that no fix finds, several teachers label those texts better.
A student learns what they say, so one network serves for them all.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from annotate.messages import Message
from learning.ner.choices import Judge, average, lean, lean_by_label, weights_of
from learning.ner.drawing import drawn
from learning.ner.examples import Examples
from learning.ner.lessons import Labelled
from learning.ner.model import Model
from learning.ner.objective import Objective
from learning.ner.ragged import row_of
from learning.ner.recipe import Recipe
from learning.ner.run import Run
from learning.ner.stretches import stretches
from learning.ner.tagger import Tagger
from learning.ner.trainer import Lesson

EMPTY_SHARE = 0.25  # of the stretches without spans, in an epoch
GENTLE = 0.35  # of the rate, in tuning


def train(run: Run) -> Tagger:
    recipe = run.plan.recipe
    assert recipe is not None
    everything = [item for layer in run.plan.train.values() for item in layer]
    examples = run.examples(drawn(everything, run.plan.chances))
    run.read(examples)
    (tagger,) = _learn(run, recipe, "tagger", {"tagger": _cut(recipe, examples)})
    judge = Judge(tagger, run.dev)
    _tune(run, recipe, "tuning", {"tuning": tagger}, judge)
    if recipe.teachers:
        examples = _relabelled(run, _teachers(run, recipe, judge))
        (student,) = _learn(run, recipe, "student", {"student": _cut(recipe, examples)})
        _tune(run, recipe, "retuning", {"retuning": student}, judge)
        scores = {"before": judge.f1(tagger), "after": judge.f1(student)}
        tagger = student if scores["after"] > scores["before"] else tagger
        run.plan.notices.append(
            Message(
                "auto_relabelled",
                "Dev F1 was %(before)s without relabelling and %(after)s with it. "
                "The better tagger is kept.",
                **{name: round(f1, 3) for name, f1 in scores.items()},
            )
        )
    run.choices["leaning"] = lean(tagger, judge)
    if recipe.unchecked:
        for label, leaning in lean_by_label(tagger, judge).items():
            run.choices[f"leaning-{label}"] = leaning
    return tagger


def _cut(recipe: Recipe, whole: Examples) -> Examples:
    return stretches(whole) if recipe.cuts else whole


def _learn(run: Run, recipe: Recipe, kind: str, examples: Mapping[str, Examples]) -> list[Tagger]:
    """A new tagger for each stage that is named."""
    taggers, dev = [run.new(Tagger) for _ in examples], None if kind == "draft" else run.dev
    lessons = [
        Lesson(stage, Objective(tagger), own, dev)
        for tagger, (stage, own) in zip(taggers, examples.items(), strict=True)
    ]
    run.fit(*lessons, epochs=recipe.epochs(kind), empty_share=EMPTY_SHARE if recipe.cuts else 1.0)
    return taggers


def _tune(run: Run, recipe: Recipe, kind: str, taggers: Mapping[str, Tagger], judge: Judge) -> None:
    """On the trusted texts. Dev then says how far each goes back toward its earlier weights."""
    if not recipe.tunes:
        return
    earlier = {stage: weights_of(tagger) for stage, tagger in taggers.items()}
    lessons = [Lesson(s, Objective(t), run.layers["trusted"], run.dev) for s, t in taggers.items()]
    rate = run.settings.rate * (1 if kind == "teacher" else GENTLE)
    run.fit(*lessons, epochs=recipe.epochs(kind), rate=rate)
    for stage, tagger in taggers.items():
        run.choices[stage] = average(tagger, earlier[stage], judge)


def _teachers(run: Run, recipe: Recipe, judge: Judge) -> list[Tagger]:
    """Each leaves a fold out, so every text has a teacher that cannot know its labels by heart."""
    whole = run.examples(drawn(run.plan.train["untrusted"], run.plan.chances))
    fold = run.random.permutation(len(whole)) % recipe.teachers
    whole = _cut(recipe, whole)
    fold = fold[row_of(whole.texts.offsets, whole.start)]
    drafts = {
        f"draft-{n + 1}": whole.take(np.flatnonzero(fold != n)) for n in range(recipe.teachers)
    }
    teachers = _learn(run, recipe, "draft", drafts)
    _tune(run, recipe, "teacher", {f"teacher-{n + 1}": t for n, t in enumerate(teachers)}, judge)
    return teachers


def _relabelled(run: Run, teachers: Sequence[Tagger]) -> Examples:
    """Each teacher's labelling of a text is an answer, so their doubts reach the student too.

    A consensus knows how sure it is, and keeps half the say. Other labels keep none.
    """
    untrusted, chances = run.plan.train["untrusted"], run.plan.chances
    texts = [item.text for item in untrusted]
    items = run.plan.train.get("trusted", []) * (2 * len(teachers))
    items += drawn([item for item in untrusted if item.text in chances], chances, len(teachers))
    for teacher in teachers:
        predicted = Model(teacher, run.vocabulary, {}).predict(texts)
        for text, found in zip(texts, predicted, strict=True):
            items += [Labelled(text, found.spans)] * (1 if text in chances else 2)
    return run.examples(items)
