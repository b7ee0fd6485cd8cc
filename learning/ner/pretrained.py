"""Loading and saving a Hugging Face encoder. No code that comes with a model is ever run."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import torch

from annotate.messages import Message, Refusal
from learning.ner.options import no_transformers
from learning.ner.pieces import Pieces
from learning.ner.transformer import Transformer

LONGEST = 512  # pieces; attention over more would cost much, and add little to a mention
SHIFT = 2  # positions that RoBERTa and its kin never use
# Keys of a configuration that can name code or files to load. A saved model needs none.
UNSAFE = ("auto_map", "quantization_config", "_implementation", "transformers_weights")


def pretrained_transformer(name: str, *, tuned: bool) -> Transformer:
    """By its name on the hub, or its folder."""
    with _quiet() as transformers:
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = _model(transformers, name)
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it has no tokenizer")
            if len(tokenizer) > model.get_input_embeddings().num_embeddings:
                raise ValueError("its tokenizer does not fit its weights")
            found = _wrapped(model, tokenizer.backend_tokenizer, tuned)
            with torch.no_grad():
                found.states(np.ones((1, 1), np.int64), np.arange(2))
        except Exception as error:  # the hub, the files and the architectures each have their own
            raise Refusal(
                Message(
                    "unusable_encoder",
                    "The encoder “%(name)s” cannot be used (%(reason)s). Check its name and the "
                    "network, or give a folder with its configuration, tokenizer and weights.",
                    name=name,
                    reason=shorten(str(error), 200, placeholder="…"),
                )
            ) from error
    return found


def save_transformer(transformer: Transformer, folder: Path) -> None:
    from safetensors import SafetensorError

    try:
        with _quiet():
            transformer.model.save_pretrained(folder, max_shard_size="1000GB")
    except SafetensorError as error:  # it gives the system's error only in words
        if not (number := re.search(r"\(os error (\d+)\)", str(error))):
            raise
        raise OSError(int(number[1]), os.strerror(int(number[1]))) from error
    (folder / "tokenizer.json").write_text(transformer.pieces.tokenizer.to_str(), "utf-8")


def saved_transformer(folder: Path, *, tuned: bool) -> Transformer:
    with _quiet() as transformers:
        from tokenizers import Tokenizer

        given = json.loads((folder / "config.json").read_bytes())
        config = transformers.AutoConfig.for_model(**_harmless(given))
        model = _model(
            transformers, folder, config=config, local_files_only=True, use_safetensors=True
        )
        try:
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # it raises no narrower kind
            raise ValueError(str(error)) from error
    return _wrapped(model, tokenizer, tuned)


def _harmless(config: Any) -> Any:
    if not isinstance(config, dict):
        return config
    kept = [key for key in config if not key.startswith("_") and not key.endswith(UNSAFE)]
    return {key: _harmless(config[key]) for key in kept}


def _model(transformers: Any, name: str | Path, **options: Any) -> Any:
    model, report = transformers.AutoModel.from_pretrained(
        name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True, **options
    )
    if model.config.is_encoder_decoder:
        raise ValueError("it is an encoder with a decoder")
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {missing[0]}")
    return model


def _wrapped(model: Any, tokenizer: Any, tuned: bool) -> Transformer:
    positions = getattr(model.config, "max_position_embeddings", 0)
    limit = min(positions - SHIFT, LONGEST) if positions > 0 else LONGEST
    return Transformer(model, Pieces(tokenizer), limit=limit, tuned=tuned)


@contextmanager
def _quiet() -> Iterator[Any]:
    """The package, without its progress bars and its reports of unused weights."""
    try:
        import transformers
    except ImportError as error:
        raise Refusal(no_transformers()) from error
    logging = transformers.logging
    level, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(level)
        if has_bars:
            logging.enable_progress_bar()
