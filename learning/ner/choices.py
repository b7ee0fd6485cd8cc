"""Small changes to a trained tagger, each kept only where dev bears it out."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from learning.ner.network import Network
from learning.ner.tagger import Tagger
from learning.ner.tagging import tag
from learning.ner.texts import References
from learning.ner.trainer import learnt

SHARES = (0.5, 1.0, 0.75, 0.25, 0.0)  # of the later weights; the first unless another does better
LEANINGS = (0.0, 0.5, 1.0, 1.5, -0.5)  # toward spans, in log odds for each token
LABEL_LEANINGS = (0.0, -0.5, -1.0, -2.0, 0.5, 1.0, 2.0)  # toward one label
MIN_SPANS = 50  # of a label in dev, for it to get a leaning of its own
MIN_GAIN = 0.002  # in F1; less is luck
LUCK = 2  # spans; on a small dev split a gain must be worth more than these too


class Judge:
    """Of networks that read the same columns."""

    def __init__(self, network: Network, dev: References) -> None:
        self._dev = dev._replace(texts=network.prepare(dev.texts))
        self._margin = max(MIN_GAIN, LUCK / max(len(dev.marks.start), 1))

    def f1(self, network: Network) -> float:
        return self._dev.f1(tag(network, self._dev.texts).tags) or 0.0

    def spans_of(self, label: int) -> int:
        return int((self._dev.marks.label == label).sum())

    def best(self, scores: Mapping[float, float]) -> float:
        """The first choice, unless another is clearly better."""
        usual, best = next(iter(scores)), max(scores, key=scores.__getitem__)
        return best if scores[best] - scores[usual] > self._margin else usual


def weights_of(network: Network) -> dict[str, Tensor]:
    return {
        key: value.clone() for key, value in learnt(network).items() if value.is_floating_point()
    }


def average(network: Network, earlier: Mapping[str, Tensor], judge: Judge) -> float:
    """Move the weights back toward the `earlier` ones. Returns the share of the later."""
    later, scores = weights_of(network), {}

    def mix(share: float) -> None:
        mixed = {key: value.lerp(later[key], share) for key, value in earlier.items()}
        network.load_state_dict(mixed, strict=False)

    for share in SHARES:
        mix(share)
        scores[share] = judge.f1(network)
    mix(share := judge.best(scores))
    return share


def lean(tagger: Tagger, judge: Judge) -> float:
    """A crowd misses spans, and teaches a tagger to. This lowers the score of O, or raises it."""
    return _shift(tagger, judge, [0], -1, LEANINGS)


def lean_by_label(tagger: Tagger, judge: Judge) -> dict[str, float]:
    """A crowd also overuses some labels. This moves the scores of each that dev has enough of."""
    found = {}
    for number, label in enumerate(tagger.scheme.labels):
        if judge.spans_of(number) >= MIN_SPANS:
            tags = [tag for tag, (_, own) in enumerate(tagger.scheme.tags) if own == label]
            found[label] = _shift(tagger, judge, tags, 1, LABEL_LEANINGS)
    return found


@torch.no_grad()
def _shift(
    tagger: Tagger, judge: Judge, tags: list[int], sign: int, steps: Sequence[float]
) -> float:
    bias, scores = tagger.output.bias, {}
    usual = bias[tags]
    for step in steps:
        bias[tags] = usual + sign * step
        scores[step] = judge.f1(tagger)
    bias[tags] = usual + sign * (step := judge.best(scores))
    return step
