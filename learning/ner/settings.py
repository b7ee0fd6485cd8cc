"""The presets: network sizes and optimiser settings. Imports no torch."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from learning.ner.options import CURATED_LAYERS, Options

SMALL_CORPUS = 100_000  # tokens; below this a narrower network does as well, and sooner


@dataclass(frozen=True)
class Settings:
    """The values here are the default preset's."""

    encoder: str = "features"
    token_width: int = 64  # pretrained vectors bring their own
    feature_width: int = 32
    hidden: int = 100  # per direction
    tag_width: int = 50
    fold_hidden: int = 64  # DCNER's fold taggers, which only vote
    tag_hidden: int = 16  # per direction, in ALCrowd's discriminator
    channels: int = 48  # of its convolution

    optimiser: str = "adam"
    rate: float = 0.005
    token_rate: float = 0.01  # of the embedding tables, where they are sparse
    calibration_scale: float = 1.0  # DCNER's last network trains at this multiple of the rates
    decay: bool = True  # the rates fall in a line, to zero at the last epoch
    l2: float = 0.0
    sparse: bool = True  # a step updates only the embeddings that it used
    dropout: float = 0.3
    shared_masks: bool = True  # one dropout mask for all positions of a text
    forgetting: float = 1.0  # a token seen n times is hidden with odds of this to n

    batch_answers: int | None = None  # None sizes batches in tokens, to suit the corpus
    epochs: int | None = None  # None suits the corpus
    patience: int | None = 5  # None never stops early


BASELINE = Settings(
    encoder="tokens",
    token_width=100,
    fold_hidden=100,
    tag_hidden=100,
    channels=200,
    decay=False,
    sparse=False,
    shared_masks=False,
    batch_answers=128,
    epochs=15,
    patience=None,
)
ALCROWD_PAPER = replace(BASELINE, optimiser="rmsprop", rate=0.001, l2=1e-5, dropout=0.2, epochs=200)
DCNER_PAPER = replace(BASELINE, rate=0.01, l2=1e-8, epochs=100, patience=10)


def choose(options: Options, layers: Collection[str], tokens: int) -> Settings:
    """`layers` are those that the run trains on, and `tokens` the size of their texts."""
    if options.preset == "baseline":
        settings = BASELINE
    elif options.preset == "paper":
        # Each paper compares its method with a plain tagger on its own kind of labels.
        settings = DCNER_PAPER if set(layers) <= set(CURATED_LAYERS) else ALCROWD_PAPER
    else:
        settings = Settings(hidden=64) if tokens < SMALL_CORPUS else Settings()
    return replace(
        settings,
        encoder=options.encoder or settings.encoder,
        epochs=options.epochs or settings.epochs,
    )
