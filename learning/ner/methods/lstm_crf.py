"""One BiLSTM-CRF, trained on every chosen layer at once."""

from learning.ner.run import Run
from learning.ner.tagger import Tagger
from learning.ner.trainer import Objective

STAGES = ("tagger",)


def train(run: Run) -> Tagger:
    tagger = run.new(Tagger)
    run.fit("tagger", Objective(tagger), [e for layer in run.layers.values() for e in layer])
    return tagger
