import numpy as np
import pytest
import torch

from learning.ner.calibrator import Calibrator
from learning.ner.network import Shape
from learning.ner.padding import pad
from learning.ner.settings import BASELINE, Settings
from learning.ner.tagger import Tagger
from learning.ner.trainer import Optimiser

SHAPE = Shape(tokens=9, token_width=6, features=9, feature_width=3, hidden=5, tag_width=4)
TEXTS = [np.random.default_rng(size).integers(1, 10, (size, 3)) for size in (12, 5)]


@pytest.fixture
def networks():
    high, low, calibrator = Tagger(SHAPE, ["X"]), Tagger(SHAPE, ["X"]), Calibrator(SHAPE, ["X"])
    calibrator.copy(high, low)
    return high, low, calibrator


def test_it_reads_the_tags_of_each_frozen_tagger(networks):
    high, low, calibrator = networks
    ids = calibrator.prepare(TEXTS)[0]
    assert ids[:, -2].tolist() == high.tag(TEXTS)[0].tags.tolist() != ids[:, -1].tolist()
    assert ids[:, -1].tolist() == low.tag(TEXTS)[0].tags.tolist()


@pytest.mark.parametrize("settings", [Settings(), BASELINE], ids=["sparse", "dense"])
def test_the_copies_start_as_the_taggers_and_move_while_the_frozen_ones_stay(networks, settings):
    high, low, calibrator = networks

    def same(ours, theirs):
        return all(map(torch.equal, ours.parameters(), theirs.parameters()))

    def likeness():
        return [
            (same(s.frozen, t), same(s.embedder, t.embedder), same(s.lstm, t.streams[0]))
            for s, t in ((calibrator.high, high), (calibrator.low, low))
        ]

    assert likeness() == [(True, True, True)] * 2
    optimiser = Optimiser(calibrator, settings)
    optimiser.step(calibrator(*pad(calibrator.prepare(TEXTS), calibrator.device)).sum(), 1.0)
    assert likeness() == [(True, False, False)] * 2
