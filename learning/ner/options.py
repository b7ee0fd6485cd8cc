"""What a run can be asked for, and what a project must have for it. Imports no torch."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, fields
from os.path import isdir

from annotate.messages import Message, gettext_noop

FOLDS = 5
MAX_SEED = 2**32 - 1
MAX_EPOCHS = 10_000

CROWD_LAYERS = ("answers", "vote", "consensus")
CURATED_LAYERS = ("noisy", "clean")
LAYERS = (*CROWD_LAYERS, *CURATED_LAYERS)
PRESETS = ("default", "paper", "baseline")
DEVICES = ("auto", "cpu", "cuda")
ENCODERS = ("features", "tokens")  # any other names a transformer
ENCODER_MODES = ("frozen", "tuned")
LEXICONS = ("none", "trusted", "dictionary", "both")
# What `auto` sorts every labelled document into. `on` cannot choose them.
TRUST_LAYERS = ("untrusted", "trusted")
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Method:
    module: str  # in learning.ner.methods
    title: str
    summary: str
    layers: tuple[str, ...] = ()  # what it trains on; none means that `on` chooses
    annotators: int = 0  # the fewest that it can work with
    folds: int = 0  # how many parts it cuts the noisy split into
    ablations: tuple[str, ...] = ()  # the parts that a run can go without


METHODS = {
    "auto": Method(
        "auto",
        gettext_noop("Automatic"),
        gettext_noop(
            "Learns from everything that is labelled, mends the labels as it goes, "
            "and keeps what does best on dev."
        ),
        layers=TRUST_LAYERS,
    ),
    "lstm-crf": Method(
        "lstm_crf",
        gettext_noop("BiLSTM-CRF"),
        gettext_noop("One tagger, trained on the labels that you choose. The quickest."),
    ),
    "lstm-crowd": Method(
        "lstm_crowd",
        gettext_noop("LSTM-Crowd"),
        gettext_noop(
            "Learns from every annotator's answers, and sets aside each one's leaning "
            "toward some labels."
        ),
        layers=("answers",),
        annotators=2,
    ),
    "alcrowd": Method(
        "alcrowd",
        gettext_noop("ALCrowd"),
        gettext_noop(
            "Learns from every annotator's answers, with an adversary that works against "
            "their individual habits."
        ),
        layers=("answers",),
        annotators=2,
        ablations=("no-adversary",),
    ),
    "finetune": Method(
        "finetune",
        gettext_noop("Fine-tuning"),
        gettext_noop("One tagger, trained on the noisy split and then on the clean one."),
        layers=("noisy", "clean"),
    ),
    "dcner": Method(
        "dcner",
        gettext_noop("DCNER"),
        gettext_noop(
            "Distils a large noisy split, then calibrates on a small clean one. "
            "Trains eight networks."
        ),
        layers=("noisy", "clean"),
        folds=FOLDS,
        ablations=("no-label-embedding", "no-distillation", "two-high", "two-low"),
    ),
}
ABLATIONS = tuple(name for method in METHODS.values() for name in method.ablations)


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    on: tuple[str, ...] = ()
    preset: str = "default"
    epochs: int | None = None  # the most that any one network trains for
    seed: int = 1
    device: str = "auto"
    encoder: str | None = None  # of ENCODERS, or a Hugging Face name or folder; None: the preset's
    vectors: str | None = None  # a path
    plain: bool = False  # the slow reference path
    ablation: str | None = None
    encoder_mode: str | None = None  # of a transformer; None is tuned on CUDA, and else frozen
    lexicon: str | None = None  # None matches a dictionary if one is given

    @property
    def transformer(self) -> str | None:
        """The name or folder of the pretrained encoder, if there is one."""
        return None if self.encoder in ENCODERS else self.encoder

    @property
    def needs_dictionary(self) -> bool:
        return self.lexicon in ("dictionary", "both")

    def mode(self, *, cuda: bool) -> str | None:
        if self.transformer is None:
            return None
        return self.encoder_mode or ("tuned" if cuda else "frozen")


@dataclass(frozen=True)
class Inventory:
    """What a project has outside dev and test."""

    answers: int = 0  # counted ones
    annotators: int = 0  # who gave them
    noisy: int = 0  # documents with curated labels
    clean: int = 0
    trusted: int = 0  # documents with trusted labels, in any split
    untrusted: int = 0  # the others that have curated labels or a counted answer
    # For a forecast alone.
    dev: int = 0  # documents with curated labels there
    test: int = 0
    predicted: int = 0  # documents with out-of-fold predictions
    length: float = 30  # of a text in tokens, on average


def add_arguments(parser: ArgumentParser, _: Callable[[str], str] = gettext_noop) -> None:
    """No `choices`: `obstacles` refuses a bad value in the same words on every surface.

    `_` translates the help.
    """
    add, default = parser.add_argument, Options()
    methods = _("one of %(methods)s (default: %(default)s)")
    add(
        "--method",
        default=default.method,
        help=methods % {"methods": ", ".join(METHODS), "default": default.method},
    )
    on = _(
        "what lstm-crf trains on, repeatable: %s "
        "(default: the answers if there are any, else noisy and clean)"
    )
    add("--on", action="append", metavar="LAYER", help=on % ", ".join(LAYERS))
    presets = _(
        "default (sized to the corpus), paper (the published settings) or baseline "
        "(fixed sizes and no early stopping, for timing)"
    )
    add("--preset", default=default.preset, help=presets)
    add("--epochs", type=int, metavar="N", help=_("train each network for at most N epochs"))
    encoders = _(
        "features (tokens with bigrams, shapes and affixes), tokens (alone), or a Hugging Face "
        "encoder's name or folder, such as google-bert/bert-base-chinese"
    )
    add("--encoder", help=encoders)
    modes = _("of a Hugging Face encoder: frozen or tuned (default: tuned on CUDA, else frozen)")
    add("--encoder-mode", metavar="MODE", help=modes)
    lexicons = _("tell the model where known mentions match: none, trusted, dictionary or both")
    add("--lexicon", help=lexicons)
    add("--ablation", help=_("leave out a part of alcrowd or dcner: %s") % ", ".join(ABLATIONS))
    plain = _("train on the slow reference path: float32, with no kernels or graphs")
    add("--plain", action="store_true", help=plain)
    add_shared_arguments(parser, _)


def add_shared_arguments(parser: ArgumentParser, _: Callable[[str], str]) -> None:
    """Those of every command that trains."""
    add, default = parser.add_argument, Options()
    seed = _("the same seed repeats a run (default: %(default)s)")
    add("--seed", type=int, default=default.seed, metavar="N", help=seed)
    add("--device", default=default.device, help=_("cpu, cuda, or auto: CUDA when present"))
    add("--vectors", metavar="FILE", help=_("pretrained vectors: word2vec text, plain or gzipped"))


def from_arguments(namespace: Namespace) -> Options:
    values = {field.name: getattr(namespace, field.name) for field in fields(Options)}
    values["on"] = tuple(dict.fromkeys(namespace.on or ()))
    return Options(**values)


def layers(options: Options, inventory: Inventory) -> tuple[str, ...]:
    """The layers that the run trains on."""
    if METHODS[options.method].layers == TRUST_LAYERS:
        return tuple(layer for layer in TRUST_LAYERS if getattr(inventory, layer))
    if chosen := METHODS[options.method].layers or options.on:
        return tuple(layer for layer in LAYERS if layer in chosen)
    if inventory.answers:
        return ("answers",)
    return tuple(layer for layer in CURATED_LAYERS if getattr(inventory, layer))


def obstacles(options: Options, inventory: Inventory) -> list[Message]:
    """Why this run cannot work on such a project, and what to do; empty if it can."""
    return list(bad_values(options)) or list(_missing(options, inventory))


def unknown_choice(option: str, value: str, choices: Collection[str]) -> Message:
    return Message(
        "unknown_choice",
        "“%(option)s” cannot be “%(value)s”. Choose one of: %(choices)s.",
        option=option,
        value=value,
        choices=", ".join(choices),
    )


def no_cuda() -> Message:
    return Message(
        "no_cuda",
        "CUDA is not available on this machine. Choose the device auto or cpu, "
        "or install a build of torch with CUDA.",
    )


def no_transformers() -> Message:
    return Message(
        "no_transformers",
        "A Hugging Face encoder needs the transformers package. "
        "Install crowdspan with the extra “bert”.",
    )


def bad_number(option: str, number: int, least: int, most: int) -> Iterator[Message]:
    if type(number) is not int or not least <= number <= most:
        yield Message(
            "bad_number",
            "“%(option)s” must be a whole number from %(least)s to %(most)s.",
            option=option,
            least=least,
            most=most,
        )


def bad_values(options: Options) -> Iterator[Message]:
    named: list[tuple[str, str, Collection[str]]] = [
        ("method", options.method, METHODS),
        *(("on", layer, LAYERS) for layer in options.on),
        ("preset", options.preset, PRESETS),
        ("device", options.device, DEVICES),
    ]
    if options.encoder_mode is not None:
        named.append(("encoder_mode", options.encoder_mode, ENCODER_MODES))
    if options.lexicon is not None:
        named.append(("lexicon", options.lexicon, LEXICONS))
    if options.ablation is not None:
        named.append(("ablation", options.ablation, ABLATIONS))
    for option, value, choices in named:
        if value not in choices:
            yield unknown_choice(option, value, choices)

    yield from bad_number("seed", options.seed, 0, MAX_SEED)
    if options.epochs is not None:
        yield from bad_number("epochs", options.epochs, 1, MAX_EPOCHS)

    yield from _bad_encoder(options)
    for name, method in METHODS.items():
        if options.ablation in method.ablations and options.method != name:
            yield Message(
                "other_ablation",
                "“%(ablation)s” is an ablation of %(method)s. Choose that method, or leave it out.",
                ablation=options.ablation,
                method=name,
            )
    if options.on and options.method == "auto":
        yield Message(
            "fixed_layers",
            "auto learns from everything that is labelled. Leave out “on”, or use lstm-crf.",
        )
    elif options.on and options.method in METHODS and METHODS[options.method].layers:
        yield Message(
            "fixed_layers",
            "%(method)s always trains on: %(layers)s. Leave out “on”, or use lstm-crf.",
            method=options.method,
            layers=", ".join(METHODS[options.method].layers),
        )


def _bad_encoder(options: Options) -> Iterator[Message]:
    """A bare word is taken for a slip, and not looked up: a name on the hub has its owner."""
    if (name := options.transformer) is None:
        if options.encoder_mode is not None:
            yield Message(
                "no_transformer",
                "Only a Hugging Face encoder can be frozen or tuned. Name one, or leave out "
                "“encoder_mode”.",
            )
    elif not HUB_NAME.fullmatch(name) and not (name and isdir(name)):  # noqa: PTH112, as it never raises
        yield Message(
            "unknown_encoder",
            "The encoder cannot be “%(value)s”. Choose one of: %(choices)s; or give a folder, or "
            "a Hugging Face name with its owner, such as google-bert/bert-base-chinese.",
            value=name,
            choices=", ".join(ENCODERS),
        )


def _missing(options: Options, inventory: Inventory) -> Iterator[Message]:
    method, wanted = METHODS[options.method], layers(options, inventory)
    if not wanted:
        yield Message(
            "nothing_labelled",
            "Nothing outside dev and test is labelled. Collect or import answers, or put "
            "documents with curated labels in the noisy or clean split.",
        )
    if any(layer in CROWD_LAYERS for layer in wanted):
        if not inventory.answers:
            yield Message(
                "no_answers",
                "There are no submitted answers outside dev and test. Collect or import some, "
                "or train on the noisy and clean splits.",
            )
        elif inventory.annotators < method.annotators:
            yield Message(
                "one_annotator",
                "%(method)s learns from how annotators differ, but all answers are from one "
                "annotator. Collect answers from another, or use lstm-crf.",
                method=options.method,
            )
    if options.lexicon in ("trusted", "both") and not inventory.trusted:
        yield Message(
            "no_trusted",
            "A lexicon of trusted mentions needs trusted documents outside dev and test. "
            "Review some, or choose another lexicon.",
        )
    if "noisy" in wanted and not inventory.noisy:
        yield Message(
            "no_noisy",
            "The noisy split has no labelled documents. Give documents curated labels, such as "
            "the vote, and move them to noisy.",
        )
    elif inventory.noisy < method.folds:
        yield Message(
            "too_few_noisy",
            "%(method)s cuts the noisy split into %(folds)s folds, so it needs at least that many "
            "different texts there (now: %(count)s). Move more labelled documents to noisy.",
            method=options.method,
            folds=method.folds,
            count=inventory.noisy,
        )
    if "clean" in wanted and not inventory.clean:
        yield Message(
            "no_clean",
            "The clean split has no labelled documents. Check the labels of some documents "
            "and move them to clean.",
        )
