"""The few models that were used last, kept loaded. This imports torch."""

from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakValueDictionary

import torch

from learning.ner.model import Model, Prediction
from learning.serving.protocol import Scored

DIGITS = 4  # of a confidence
FEW = 8000  # characters; for so few, a second thread costs more than it saves
THREADS = torch.get_num_threads()

_cached: WeakValueDictionary[str, Model] = WeakValueDictionary()  # the cache itself cannot be asked


@lru_cache(maxsize=4)
def load(folder: str) -> Model:
    """A published folder never changes."""
    model = _cached[folder] = Model.load(folder)
    return model


def is_warm(folder: str) -> bool:
    return folder in _cached


def predict_with(folder: str, texts: Sequence[str]) -> list[Scored]:
    model = load(folder)
    threads = 1 if model.network.transformer is None and sum(map(len, texts)) < FEW else THREADS
    if threads != torch.get_num_threads():
        torch.set_num_threads(threads)
    return [as_served(prediction) for prediction in model.predict(texts)]


def as_served(prediction: Prediction) -> Scored:
    return [(*span, round(chance, DIGITS)) for span, chance in zip(*prediction, strict=True)]
