"""A model's folder on disk. docs/methods.md specifies it; every later release must read it."""

import hashlib
import json
import tempfile
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from annotate.messages import Message, Refusal
from annotate.spans.tokens import UNITS
from learning.ner.calibrator import Calibrator
from learning.ner.network import Network, Shape
from learning.ner.options import ENCODERS
from learning.ner.tagger import Tagger
from learning.ner.vocabulary import Vocabulary

FORMAT, VERSION = "crowdspan-model", 1
MANIFEST, VOCABULARY, WEIGHTS = "model.json", "vocabulary.json", "weights.safetensors"
NETWORKS: dict[str, type[Network]] = {network.kind: network for network in (Tagger, Calibrator)}


def check_writable(folder: Path) -> None:
    """Find out before training, not after it, that the model cannot be saved."""
    if find_spec("safetensors") is None:
        raise Refusal(
            Message("no_safetensors", "Saving a model needs the safetensors package. Install it.")
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(folder, error) from error


def write(folder: Path, network: Network, vocabulary: Vocabulary, about: dict[str, Any]) -> None:
    from safetensors.torch import save

    entries = {"tokens": list(vocabulary.tokens), "features": list(vocabulary.features)}
    files = {
        VOCABULARY: json.dumps(entries).encode(),
        WEIGHTS: save({key: value.cpu().clone() for key, value in network.state_dict().items()}),
    }
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "network": network.kind,
        "shape": asdict(network.shape),
        "labels": network.scheme.labels,
        "unit": vocabulary.unit,
        "encoder": vocabulary.encoder,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
        "about": about,
    }
    # Last, so that a folder with a manifest is a whole one.
    files[MANIFEST] = json.dumps(manifest, indent=2).encode() + b"\n"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)
    except OSError as error:
        raise _unwritable(folder, error) from error


def read(folder: Path) -> tuple[Network, Vocabulary, dict[str, Any]]:
    """The network, on the processor; its vocabulary; and the notes about its run."""
    from safetensors import SafetensorError
    from safetensors.torch import load

    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        _require(manifest["format"] == FORMAT and manifest["version"] >= 1, "format")
        if manifest["version"] > VERSION:
            raise Refusal(
                Message(
                    "newer_model",
                    "This model has format version %(found)s, and this release reads up to "
                    "%(known)s. Upgrade crowdspan.",
                    found=manifest["version"],
                    known=VERSION,
                ).at(str(folder))
            )
        files = {name: (folder / name).read_bytes() for name in (VOCABULARY, WEIGHTS)}
        for name, data in files.items():
            _require(hashlib.sha256(data).hexdigest() == manifest["sha256"][name], name)
        shape, unit, encoder = Shape(**manifest["shape"]), manifest["unit"], manifest["encoder"]
        _require(unit in UNITS, "unit")
        _require(
            encoder in ENCODERS and (encoder == "tokens") != bool(shape.feature_width), "encoder"
        )
        _require(0 <= 2 * shape.margin < shape.window, "window")
        network = NETWORKS[manifest["network"]](shape, manifest["labels"])
        network.load_state_dict(load(files[WEIGHTS]))
        vocabulary = Vocabulary(unit=unit, encoder=encoder, **json.loads(files[VOCABULARY]))
        return network.eval(), vocabulary, manifest["about"]
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise Refusal(
            Message(
                "damaged_model",
                "This is not a model folder, or it is damaged (%(reason)s). "
                "Restore it, or train again.",
                reason=str(error).partition("\n")[0],
            ).at(str(folder))
        ) from error


def _require(sound: bool, what: str) -> None:
    if not sound:
        raise ValueError(what)


def _unwritable(folder: Path, error: OSError) -> Refusal:
    return Refusal(
        Message(
            "unwritable_model",
            "The model cannot be saved here: %(reason)s.",
            reason=error.strerror or str(error),
        ).at(str(folder))
    )
