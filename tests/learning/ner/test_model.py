import json
import random
import shutil
from pathlib import Path

import pytest
import torch

from annotate.messages import Refusal
from annotate.spans.span import Span
from learning.ner.model import Model, Prediction
from learning.ner.tagging import scored_batches
from learning.ner.windows import MARGIN, SIZE
from tests.learning.ner.corpus import sentence

SAVED = Path(__file__).parent / "saved"


def assert_same(found, expected, tolerance=1e-5):
    assert [p.spans for p in found] == [p.spans for p in expected]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.confidences == pytest.approx(theirs.confidences, abs=tolerance)


def test_offsets_count_code_points_and_skip_white_space(trained):
    (prediction,) = Model.load(trained).predict([" 今天𠮷田 去了\r\n北京。"])
    assert prediction.spans == (Span(3, 5, "PER"), Span(10, 12, "LOC"))
    assert all(0.5 < confidence <= 1 for confidence in prediction.confidences)


def test_empty_and_blank_texts_have_no_spans(trained):
    model = Model.load(trained)
    assert model.predict([]) == []
    assert model.predict(["", " \n\u3000"]) == [Prediction((), ())] * 2


def test_one_text_is_not_taken_for_a_list_of_its_characters(trained):
    with pytest.raises(TypeError, match="list of texts"):
        Model.load(trained).predict("去北京")


def test_a_text_gets_the_same_prediction_alone_and_in_any_batch(trained):
    model, rng = Model.load(trained), random.Random(0)
    texts = ["", "沪", "never seen 🙂", *(sentence(rng, n)[0] for n in (1, 2, 9, 60, 150))]
    assert_same(model.predict(texts), [model.predict([text])[0] for text in texts])


def test_a_text_gets_the_same_scores_alone_and_in_any_batch(trained):
    model, rng = Model.load(trained), random.Random(1)
    texts = ["沪", *(sentence(rng, n)[0] for n in (1, 2, 9, 60))]
    ((rows, together, _),) = scored_batches(model.network, model.vocabulary.encode(texts))
    for column, row in enumerate(rows):
        ((_, alone, _),) = scored_batches(model.network, model.vocabulary.encode([texts[row]]))
        torch.testing.assert_close(together[: len(alone), column], alone[:, 0])


def test_threads_and_a_want_of_memory_change_no_prediction(trained, monkeypatch):
    model, rng = Model.load(trained), random.Random(2)
    texts = [sentence(rng, rng.randint(1, 9))[0] for _ in range(600)]
    expected, forward = model.predict(texts), model.network.forward

    def cramped(ids, lengths):
        if ids.shape[1] > 40:
            torch.empty(2**60, dtype=torch.uint8)
        return forward(ids, lengths)

    monkeypatch.setattr(model.network, "forward", cramped)
    torch.set_num_threads(2)
    assert_same(model.predict(texts), expected)
    assert torch.get_num_threads() == 2


def test_a_span_on_a_seam_is_found_whole(trained):
    model = Model.load(trained)
    for edge in (SIZE - 2 * MARGIN, SIZE - MARGIN, SIZE):
        for start in range(edge - 3, edge + 1):
            text = ("今天去了" * SIZE)[:start] + "哈尔滨" + "今天去了" * MARGIN
            assert model.predict([text])[0].spans == (Span(start, start + 3, "LOC"),)


def test_a_very_long_text_keeps_its_spans_and_confidences(trained):
    text, spans = sentence(random.Random(0), mentions=1200)
    (prediction,) = Model.load(trained).predict([text])
    assert len(set(prediction.spans) & set(spans)) > 0.95 * len(spans)
    assert all(0 < confidence <= 1 for confidence in prediction.confidences)


def test_an_unscaled_confidence_is_the_spans_share_of_the_partition(trained):
    model, text = Model.load(trained), "看王小明京"
    model.scale = None
    (prediction,) = model.predict([text])
    network, span = model.network, prediction.spans[0]
    with torch.no_grad():
        ((_, emissions, lengths),) = scored_batches(network, model.vocabulary.encode([text]))
        network.crf.double()
        forced, tags = emissions.double(), network.scheme.encode([span], len(text))
        for position in range(span.start, span.end):
            forced[position, 0, torch.arange(len(network.scheme)) != tags[position]] = -torch.inf
        share = network.crf.log_partition(forced, lengths)
        share -= network.crf.log_partition(emissions.double(), lengths)
    assert prediction.confidences[0] == pytest.approx(share.exp().item(), abs=1e-6)


@pytest.mark.parametrize("name", ["v1-tagger", "v1-calibrator"])
def test_a_folder_from_the_first_release_predicts_as_it_did(name):
    """Never regenerate these folders: they stand for the models that users have."""
    recorded = json.loads((SAVED / "predictions.json").read_text("utf-8"))[name]
    expected = [
        Prediction(tuple(Span(*span) for span in row["spans"]), row["confidences"])
        for row in recorded
    ]
    assert_same(Model.load(SAVED / name).predict([row["text"] for row in recorded]), expected)


def edit_manifest(**changes):
    def edit(folder):
        path = folder / "model.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))

    return edit


def test_two_labels_that_were_merged_into_one_name_predict_as_before(trained, tmp_path):
    edit_manifest(labels=["X", "X"])(folder := shutil.copytree(trained, tmp_path / "copy"))
    texts = ["北三张京哈小滨", "张三去了上海"]
    expected = [
        Prediction(tuple(span._replace(label="X") for span in spans), confidences)
        for spans, confidences in Model.load(trained).predict(texts)
    ]
    assert_same(Model.load(folder).predict(texts), expected, 1e-9)


def flip_a_weight(folder):
    path = folder / "weights.safetensors"
    data = bytearray(path.read_bytes())
    data[-2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (edit_manifest(version=3), "newer_model"),
        (edit_manifest(format="other"), "damaged_model"),
        (edit_manifest(labels=["LOC"]), "damaged_model"),
        (edit_manifest(unit="line"), "damaged_model"),
        (edit_manifest(shape=None), "damaged_model"),
        (flip_a_weight, "damaged_model"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged_model"),
        (lambda folder: (folder / "vocabulary.json").unlink(), "damaged_model"),
        (shutil.rmtree, "no_model_file"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_by_name(trained, tmp_path, harm, code):
    folder = shutil.copytree(trained, tmp_path / "copy")
    harm(folder)
    with pytest.raises(Refusal, match="copy") as caught:
        Model.load(folder)
    assert caught.value.codes == [code]
