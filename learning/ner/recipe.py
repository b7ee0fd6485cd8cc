"""What `auto` does with a project of some size on some machine. Imports no torch."""

from dataclasses import dataclass, replace

from learning.ner.folds import LARGE, MIN_TRUSTED
from learning.ner.options import Inventory, Options
from learning.ner.settings import Settings, choose

SMALL = 50_000  # tokens
TEACHERS = 3
MIN_TAUGHT = 300  # texts from which teachers gain by their number alone, with none to tune on
# The most epochs of each kind of stage. The tagger and the student have the run's own.
EPOCHS = {"tuning": 3, "draft": 7, "teacher": 8, "retuning": 3}
# The tokens that a transformer is given for each of a processor's cores: a frozen one reads them
# in a quarter of an hour, and a tuned one trains on them in under an hour.
PER_CORE = {"frozen": 700_000, "tuned": 150_000}
MAX_FROZEN = 2_000_000  # tokens, whose states take 6 GB with an encoder 768 wide


@dataclass(frozen=True)
class Machine:
    cuda: bool = False
    cores: int = 1


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    mode: str | None  # of the transformer
    tokens: int  # that it trains on
    sampled: bool  # those are fewer than the project has
    crossfits: bool  # it first gets out-of-fold predictions, to mend the labels with
    cuts: bool  # it trains on stretches, and spends less time on those without spans
    tunes: bool  # it ends on the trusted texts alone
    unchecked: bool  # too few texts are trusted to undo the errors that the others share
    teachers: int  # who relabel the untrusted texts for a student
    cap: int | None  # on any network's epochs

    def epochs(self, kind: str) -> int:
        assert self.settings.epochs
        if kind in ("tagger", "student"):
            return self.settings.epochs
        return min(1 if self.mode == "tuned" else EPOCHS[kind], self.cap or EPOCHS[kind])


def recipe_for(options: Options, inventory: Inventory, machine: Machine) -> Recipe:
    cuda = machine.cuda and options.device != "cpu"
    mode, whole = options.mode(cuda=cuda), inventory.trusted + inventory.untrusted
    tokens = everything = round(whole * inventory.length)
    if mode and not cuda:
        tokens = min(tokens, PER_CORE[mode] * machine.cores)
    if mode == "frozen":
        tokens = min(tokens, MAX_FROZEN)

    settings, large = choose(options, ["noisy"], mode), tokens > LARGE
    own = options.preset == "default"
    untrusted = tokens / max(inventory.length, 1) - inventory.trusted  # that there is room for
    tunes = min(inventory.trusted, round(untrusted)) >= MIN_TRUSTED
    unchecked = inventory.trusted < min(MIN_TRUSTED, inventory.untrusted)
    if own:
        settings = _sized(settings, tokens, mode)
    if own and unchecked and mode == "frozen":  # the encoder knows better than they do
        settings = replace(settings, token_rate=0.002, forgetting=10, dropout=0.55)
    teaches = own and mode != "tuned" and (tunes or (mode is None and untrusted >= MIN_TAUGHT))
    # With fewer texts a tagger knows too little that the consensus and the report do not.
    crossfits = own and tunes and inventory.untrusted * inventory.length > LARGE
    return Recipe(
        settings=replace(
            settings, epochs=settings.epochs or (6 if mode and tokens > SMALL else 12)
        ),
        mode=mode,
        tokens=tokens,
        sampled=tokens < everything,
        crossfits=crossfits and 2 * inventory.predicted < inventory.untrusted,
        cuts=own and large and mode is None,
        tunes=tunes,
        unchecked=unchecked,
        teachers=TEACHERS if teaches and (cuda or not large) else 0,
        cap=options.epochs,
    )


def _sized(settings: Settings, tokens: int, mode: str | None) -> Settings:
    """Doubtful labels want slower embeddings than the preset's, which also hide more often."""
    settings = replace(settings, token_rate=min(settings.token_rate, 0.015), forgetting=4)
    if tokens < SMALL:
        return replace(settings, token_rate=min(settings.token_rate, 0.01), dropout=0.5)
    if tokens > LARGE:
        rate = min(settings.rate, 0.007)
        return replace(settings, hidden=128, feature_width=60, rate=rate, forgetting=10)
    return settings
