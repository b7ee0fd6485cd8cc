"""A trained model: texts in, spans with confidences out."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from annotate.messages import Message, Refusal
from annotate.spans.span import Span
from learning.ner.archive import unpacked
from learning.ner.confidence import Scale
from learning.ner.devices import choose_device
from learning.ner.engine import Engine
from learning.ner.folder import read, write
from learning.ner.marks import Marks
from learning.ner.network import Network
from learning.ner.tagging import tag
from learning.ner.vocabulary import Vocabulary

AT_ONCE = 100_000  # characters whose transformer states are held together


class Prediction(NamedTuple):
    spans: tuple[Span, ...]  # in characters, in reading order
    confidences: tuple[float, ...]  # the chance that each span is exactly right


class Model:
    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        about: dict[str, Any],
        scale: Scale | None = None,
    ) -> None:
        self.scale = scale  # from a span's marginal probability to its confidence
        self.network = network
        self.vocabulary = vocabulary
        self.about = about  # notes on the run that made it; prediction does not read them

    @classmethod
    def load(cls, path: Path | str, device: str = "cpu") -> Self:
        """From a model's folder, or a ZIP archive of one."""
        if not Path(path).exists():
            missing = Message("no_model_file", "There is no such file or folder.")
            raise Refusal(missing.at(str(path)))
        target = choose_device(device)
        with unpacked(Path(path)) as folder:
            network, vocabulary, about, scale = read(folder, name=str(path))
        engine = Engine(target)
        engine.equip(network.to(target))
        for notice in engine.notices:
            warnings.warn(notice.render(), stacklevel=2)
        return cls(network, vocabulary, about, scale)

    def save(self, folder: Path | str) -> None:
        write(Path(folder), self.network, self.vocabulary, self.about, self.scale)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.network.scheme.labels

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """A text's prediction does not depend on the others that it is asked with."""
        if isinstance(texts, str):  # each character would be taken for a text
            raise TypeError("predict takes a list of texts: for one, write predict([text])")
        if self.network.transformer is None:
            return self._predict(texts)
        parts = np.cumsum([len(text) for text in texts]) // AT_ONCE
        edges = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(texts)]
        return [found for low, high in pairwise(edges) for found in self._predict(texts[low:high])]

    def scaled(self, unscaled: Prediction) -> Prediction:
        """One that was made before the model had its scale."""
        chances = np.array(unscaled.confidences)
        return Prediction(unscaled.spans, self._confidences(chances))

    def _confidences(self, chances: np.ndarray) -> tuple[float, ...]:
        return tuple((self.scale.apply(chances) if self.scale else chances).tolist())

    def _predict(self, texts: Sequence[str]) -> list[Prediction]:
        encoded = self.vocabulary.encode(texts)
        tagged = tag(self.network, self.network.prepare(encoded), confidences=True)
        marks = Marks.in_tags(tagged.tags)
        confidences = self._confidences(tagged.confidences(marks))
        by_text = zip(encoded.spans(marks, self.labels), encoded.slices(marks), strict=True)
        return [Prediction(spans, confidences[own]) for spans, own in by_text]
