"""Which texts and labels a run trains, selects and scores on. Imports no torch."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from os.path import isdir, isfile
from pathlib import Path
from typing import TYPE_CHECKING

from annotate.messages import Message, Refusal
from annotate.quality.consensus import DEFAULT_METHOD, consensus
from annotate.quality.labellings import Decisions
from annotate.spans.records import HELD_OUT, Record, labels_in
from annotate.spans.span import Scored
from annotate.spans.tokens import UNITS
from learning.ner.holdout import QUICK, hold_out, too_little
from learning.ner.layers import as_given, curated, feeds, inventory_of, is_trusted
from learning.ner.lessons import Labelled, mended
from learning.ner.options import (
    METHODS,
    TRUST_LAYERS,
    Options,
    layers,
    no_transformers,
    obstacles,
    unknown_choice,
)
from learning.ner.vectors import check_vectors

if TYPE_CHECKING:
    from learning.ner.recipe import Recipe

VOTED = {"vote": "vote", "consensus": DEFAULT_METHOD}  # each layer's consensus method


Entries = Sequence[tuple[str, str]]  # of a dictionary: each mention, and its label


@dataclass
class Plan:
    train: dict[str, list[Labelled]] = field(default_factory=dict)  # by layer
    dev: list[Labelled] = field(default_factory=list)
    test: list[Labelled] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)  # all that training may learn from
    dictionary: Entries = ()
    decisions: Decisions = field(default_factory=dict)
    # For each untrusted text whose labels are a consensus: every likely span, with its chance.
    chances: dict[str, tuple[Scored, ...]] = field(default_factory=dict)
    recipe: "Recipe | None" = None  # `auto`'s
    steps: list[Message] = field(default_factory=list)  # and the same in words

    def note(self, message: Message) -> None:
        """Record the message's count under its code, and tell the user unless it is zero."""
        self.counts[message.code] = message.params["count"]
        if message.params["count"]:
            self.notices.append(message)


def check(
    records: Sequence[Record],
    options: Options,
    *,
    unit: str,
    labels: Sequence[str],
    dictionary: Entries = (),
) -> None:
    """Refuse a run that cannot work. Quick enough for a web request."""
    rough = list(VOTED) if len(records) > QUICK else ["consensus"]
    rough.append("untrusted")
    make_plan(records, options, unit=unit, labels=labels, dictionary=dictionary, rough=rough)


def make_plan(
    records: Sequence[Record],
    options: Options,
    *,
    unit: str,
    labels: Sequence[str],
    dictionary: Entries = (),
    decisions: Decisions | None = None,
    rough: Collection[str] = (),
) -> Plan:
    """The layers in `rough` are judged by their answers, which spares the time of a consensus."""
    if unit not in UNITS:
        raise Refusal(unknown_choice("unit", unit, UNITS))
    plan = Plan(dev=curated(records, "dev"), test=curated(records, "test"))
    plan.dictionary, plan.decisions = dictionary, decisions or {}
    reserved = {record.text for record in records if record.split in HELD_OUT}
    outside = [r for r in records if r.split not in HELD_OUT and r.text.strip()]
    outside = [replace(r, trusted=True) if is_trusted(r) and not r.trusted else r for r in outside]
    usable = [record for record in outside if record.text not in reserved]

    inventory = inventory_of(usable)
    if found := obstacles(options, inventory):
        if not obstacles(options, inventory_of(outside)):
            found.append(left_out(len(outside) - len(usable)))
        raise Refusal(*found)
    if options.vectors is not None:
        check_vectors(Path(options.vectors))
    _refuse_any(unmet(options, dictionary, labels))

    chosen = layers(options, inventory)
    plan.note(left_out(sum(r.text in reserved and feeds(r, chosen) for r in outside)))
    plan.note(
        Message(
            "unlabelled",
            "Documents left out because they have no curated labels: %(count)s.",
            count=sum(r.spans is None and r.split in (*HELD_OUT, *chosen) for r in records),
        )
    )
    check_labels(records, labels)
    for layer in chosen:
        plan.train[layer] = as_given(usable, layer)
    _refuse_any(_spanless(plan, options))

    if not plan.dev:
        plan.dev = hold_out(usable, chosen, unit, labels, rough)
        held = {item.text for item in plan.dev}
        usable = [record for record in usable if record.text not in held]
        for layer, items in plan.train.items():
            plan.train[layer] = [item for item in items if item.text not in held]
        plan.note(
            Message(
                "held_out",
                "There is no dev split, so some training texts were held out to serve as one: "
                "%(count)s. The dev score is only as good as their labels.",
                count=len(held),
            )
        )
        if obstacles(options, inventory_of(usable)) or any(_spanless(plan, options)):
            raise Refusal(too_little())
    if not has_spans(plan.dev):
        raise Refusal(
            Message(
                "no_dev_spans",
                "The dev split has no spans, so it cannot tell a good model from a bad one. "
                "Move some documents that have spans to dev.",
            )
        )

    # The taggers that made the predictions had trained on what is now held out.
    if "held_out" in plan.counts or any(
        r.split in HELD_OUT and r.predicted is not None for r in records
    ):
        usable = [r if r.predicted is None else replace(r, predicted=None) for r in usable]
    plan.records, texts = usable, {record.text for record in usable}
    if "untrusted" in chosen and "untrusted" not in rough:
        taught = mended(usable, unit=unit, labels=labels, decisions=plan.decisions)
        if has_spans([*taught.lessons, *plan.train.get("trusted", ())]):  # else the answers serve
            plan.train["untrusted"], plan.chances = taught
    for layer in chosen:
        if layer in VOTED and layer not in rough:
            # Of every record, since a consensus learns from them all: it is the project's own.
            agreed = consensus(records, method=VOTED[layer], unit=unit, labels=labels)
            plan.train[layer] = [
                Labelled(record.text, spans)
                for record, spans in zip(records, agreed, strict=True)
                if spans is not None and record.text in texts
            ]
    _refuse_any(_spanless(plan, options))
    return plan


def check_labels(records: Sequence[Record], labels: Sequence[str]) -> None:
    if unknown := set(labels_in(records)).difference(labels):
        raise Refusal(
            Message(
                "unknown_labels",
                "Some spans have labels that the project lacks: %(labels)s.",
                labels=", ".join(sorted(unknown)),
            )
        )


def has_spans(items: Sequence[Labelled]) -> bool:
    return any(item.text[s.start : s.end].strip() for item in items for s in item.spans)


def _spanless(plan: Plan, options: Options) -> Iterator[Message]:
    """A method with fixed layers needs spans in each; a mix needs them somewhere."""
    empty = [layer for layer, items in plan.train.items() if not has_spans(items)]
    needs_each = METHODS[options.method].layers not in ((), TRUST_LAYERS)
    if empty and (needs_each or len(empty) == len(plan.train)):
        yield Message(
            "no_spans",
            "There are no spans to learn from in: %(layers)s. Label some entities first.",
            layers=", ".join(empty),
        )


def unmet(options: Options, dictionary: Entries, labels: Sequence[str]) -> Iterator[Message]:
    """What a run needs besides its texts, and lacks."""
    if (name := options.transformer) is not None:
        if find_spec("transformers") is None:
            yield no_transformers()
        elif isdir(name) and not isfile(f"{name}/config.json"):  # noqa: PTH112, PTH113, as they never raise
            yield Message(
                "unusable_encoder",
                "The folder “%(name)s” has no config.json, so it holds no encoder. Give the folder "
                "that has its configuration, tokenizer and weights.",
                name=name,
            )
    if options.needs_dictionary and not dictionary:
        yield Message(
            "no_lexicon_entries",
            "There is no dictionary to match against. Give one, or choose another lexicon.",
        )
    if unknown := {label for _, label in dictionary}.difference(labels):
        yield Message(
            "unknown_entry_labels",
            "The dictionary has labels that the project lacks: %(labels)s.",
            labels=", ".join(sorted(unknown)),
        )


def _refuse_any(messages: Iterator[Message]) -> None:
    if found := list(messages):
        raise Refusal(*found)


def left_out(count: int) -> Message:
    return Message(
        "left_out",
        "Documents left out of training because their text is also in dev or test: %(count)s.",
        count=count,
    )
