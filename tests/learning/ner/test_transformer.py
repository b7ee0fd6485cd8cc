"""Hugging Face encoders, with a tiny random one that is built here."""

import errno
import hashlib
import json
import random
import resource
import shutil
from itertools import pairwise

import pytest
import torch

from annotate.messages import Refusal
from annotate.spans.scores import score
from learning.ner.archive import write_archive
from learning.ner.model import Model
from learning.ner.pieces import Pieces
from learning.ner.pretrained import pretrained_transformer, save_transformer
from learning.ner.transformer import NORM
from learning.ner.vocabulary import Vocabulary
from tests.learning.ner.corpus import FILLER, NAMES, crowd, curated, run, sentence
from tests.learning.ner.test_model import assert_same
from tests.learning.ner.test_recovery import stopping_after
from tests.learning.ner.test_training import DEVICES, weights

transformers = pytest.importorskip("transformers")

WORDS = ["Ham", "##burg", "in", "1998", "[", "]", "SEP", "a", "##a"]
CHARACTERS = sorted(set(FILLER + "。" + "".join(NAMES["LOC"] + NAMES["PER"])))
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *CHARACTERS]
DEV = curated("dev", 15)
RECORDS = crowd(20) + curated("noisy", 20, missed=0.2) + curated("clean", 20) + DEV


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """It reads 16 pieces at once. Its width is odd, which does not pack evenly."""
    folder = tmp_path_factory.mktemp("encoder")
    (folder / "vocab.txt").write_text("\n".join(PIECES), "utf-8")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    sizes = {"hidden_size": 15, "intermediate_size": 8, "max_position_embeddings": 20}
    config = transformers.BertConfig(
        vocab_size=len(PIECES), num_hidden_layers=1, num_attention_heads=3, **sizes
    )
    config.initializer_range = 0.5  # so that a piece's state depends on its neighbours
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def read(folder, texts, unit="auto"):
    """Each text's pieces by token, and its states."""
    transformer = pretrained_transformer(str(folder), tuned=True)
    vocabulary = Vocabulary(unit=unit, encoder="tokens", tokens=[], features=[])
    vocabulary.extras.append(transformer.pieces)
    encoded = vocabulary.encode(texts)
    pieces = [[PIECES[number - 1] for number in row if number] for row in encoded.ids[:, 1:]]
    states = transformer.states(encoded.ids[:, 1:], encoded.offsets)
    return [(pieces[low:high], states[low:high]) for low, high in pairwise(encoded.offsets)]


def library_states(folder, text):
    """By piece, without [CLS] and [SEP]."""
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    return transformers.AutoModel.from_pretrained(folder)(**inputs).last_hidden_state[0, 1:-1]


def scaled(states):
    return torch.nn.functional.normalize(states, dim=-1) * NORM


def test_a_token_has_the_mean_of_its_pieces_whatever_else_is_in_the_batch(encoder):
    texts = ["北京上海哈尔滨今天去了", "", " 𠮷田 in\r\nHamburg "]
    pieces, states = read(encoder, texts)[2]
    assert pieces == [["𠮷"], ["田"], ["in"], ["Ham", "##burg"]]
    theirs = library_states(encoder, texts[2])
    torch.testing.assert_close(states, scaled(torch.cat([theirs[:3], theirs[3:].mean(0)[None]])))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HAMBURG IN 1998", "Hamburg in 1998"),
        ("NATO, US", "NATO, us"),
        ("in HAMBURG, NATO and the US", "in Hamburg, NATO and the US"),
        ("İN STRAßE 北京HAMBURG", "İN STRAßE 北京Hamburg"),
    ],
)
def test_a_word_in_capitals_is_read_as_the_tokenizer_knows_it(text, expected):
    from tokenizers import Tokenizer, models, pre_tokenizers

    known = ["?", "in", "us", "IN", "US", "NATO", "Hamburg", "H", "##AM", "##BURG", "STRAßE"]
    known += [f"{joint}{letter}" for letter in "İiNnatoburghm" for joint in ("", "##")]
    numbers = {piece: number for number, piece in enumerate(dict.fromkeys(known))}
    tokenizer = Tokenizer(models.WordPiece(numbers, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    assert Pieces(tokenizer).recased(text) == expected


def test_capitals_reach_the_encoder_recased_and_in_their_place(encoder):
    ((pieces, _),) = read(encoder, ["在 HAMBURG IN 1998"])
    assert pieces == [["在"], ["Ham", "##burg"], ["in"], ["1998"]]


def test_tokens_within_one_piece_share_its_state(encoder):
    ((pieces, states),) = read(encoder, ["在1998"], unit="char")
    assert pieces == [["在"], ["1998"], [], [], []]
    torch.testing.assert_close(states, scaled(library_states(encoder, "在1998")[[0, 1, 1, 1, 1]]))


def test_odd_text_stays_text_and_reaches_no_other_text(encoder):
    found = read(encoder, ["[SEP]", "\u200b", "a" * 30 + " 北", "\ud800 北"], unit="space")
    assert found[0][0] == [["[", "SEP", "]"]]
    assert not found[1][1].any()
    assert found[2][0] == [["a", *["##a"] * 7], ["北"]]
    assert found[3][0][-1] == ["北"]


def test_a_text_past_the_limit_is_read_in_overlapping_windows(encoder):
    text = "".join(random.Random(0).choices(FILLER, k=40))
    windows = [(0, slice(0, 14)), (12, slice(2, 14)), (24, slice(2, 16))]
    expected = [library_states(encoder, text[start : start + 16])[kept] for start, kept in windows]
    torch.testing.assert_close(read(encoder, [text])[0][1], scaled(torch.cat(expected)))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("method", "mode"), [("alcrowd", "frozen"), ("auto", "tuned"), ("dcner", "frozen")]
)
def test_a_model_keeps_its_encoder_and_needs_it_no_more(encoder, tmp_path, method, mode, device):
    given, out, events = shutil.copytree(encoder, tmp_path / "given"), tmp_path / "model", []
    options = {"method": method, "encoder": str(given), "encoder_mode": mode, "device": device}
    options["ablation"] = "no-distillation" if method == "dcner" else None  # which is quicker
    result = run(RECORDS, out=out, epochs=2, on_progress=events.append, **options)
    shutil.rmtree(given)
    with (tmp_path / "model.zip").open("wb") as file:
        write_archive(out, file)
    model, texts = Model.load(tmp_path / "model.zip"), [record.text for record in DEV]

    served = score([r.spans for r in DEV], [p.spans for p in model.predict(texts)])
    assert served.f1 == result["dev"]["f1"] > 0.6
    assert ("reading" in {event["stage"] for event in events}) == (mode == "frozen")
    before = transformers.AutoModel.from_pretrained(encoder).embeddings.word_embeddings.weight
    after = model.network.transformer.model.embeddings.word_embeddings.weight
    assert torch.equal(before, after) == (mode == "frozen")
    learnt = [value for key, value in model.network.state_dict().items() if "projection" in key]
    assert [bool(value.any()) for value in learnt] == [True] * (2 if method == "dcner" else 1)
    texts = ["", sentence(random.Random(0), 50)[0], *texts[:2]]
    assert_same(model.predict(texts), [model.predict([text])[0] for text in texts], 1e-3)


def test_weights_that_find_no_room_give_the_systems_error(encoder, tmp_path):
    transformer = pretrained_transformer(str(encoder), tuned=False)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = (encoder / "model.safetensors").stat().st_size // 2
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match=rf"\[Errno {errno.EFBIG}\]"):
            save_transformer(transformer, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "config.json").exists()  # so it was the weights that failed


def test_a_tuned_run_resumes_to_the_same_weights(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("learning.ner.checkpoints.REST", 0)
    monkeypatch.setattr("learning.ner.batches.MIN_STEPS", 3)
    options = {"encoder": str(encoder), "encoder_mode": "tuned", "epochs": 2, "on": ("clean",)}
    run(RECORDS, out=tmp_path / "whole", **options)
    options["checkpoints"] = tmp_path / "kept"
    with pytest.raises(InterruptedError):
        run(RECORDS, on_progress=stopping_after("tagger", 1), **options)
    run(RECORDS, out=tmp_path / "resumed", **options)
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole")


def test_a_saved_configuration_cannot_name_code_to_load(encoder, tmp_path):
    run(RECORDS, encoder=str(encoder), epochs=1, on=("clean",), out=tmp_path)
    expected, path = Model.load(tmp_path).predict(["去北京"]), tmp_path / "transformer/config.json"
    named = {"auto_map": {"AutoModel": "own.Model"}, "attn_implementation": "own"}
    path.write_text(json.dumps(json.loads(path.read_text()) | named))
    with pytest.raises(Refusal, match=r"config\.json"):
        Model.load(tmp_path)

    manifest = json.loads((tmp_path / "model.json").read_text())
    manifest["sha256"]["transformer/config.json"] = hashlib.sha256(path.read_bytes()).hexdigest()
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    model = Model.load(tmp_path)
    assert not hasattr(model.network.transformer.model.config, "auto_map")
    assert model.predict(["去北京"]) == expected


@pytest.mark.parametrize("lost", ["vocab.txt", "config.json", "model.safetensors"])
def test_a_folder_that_lacks_a_part_is_refused(encoder, tmp_path, lost):
    (shutil.copytree(encoder, tmp_path / "copy") / lost).unlink()
    with pytest.raises(Refusal, match="copy") as caught:
        run(RECORDS, encoder=str(tmp_path / "copy"))
    assert caught.value.codes == ["unusable_encoder"]
