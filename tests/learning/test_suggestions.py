"""Suggestions from a model that has really been trained."""

import socket
import time
from pathlib import Path

import pytest

from annotate import curation
from annotate.label_changes import merge_label
from annotate.messages import Unavailable
from annotate.suggestions import sources
from annotate.suggestions.choosing import change_suggesting
from learning.ner.options import Options
from learning.predictions import predict
from learning.runs import start_run
from learning.serving import client
from learning.training_job import train_model
from learning.versions import find_model
from tests.annotate.onboarding.conftest import Worker
from tests.jobs import claim_next
from tests.samples import learnable

TEXT = "张三去了北京7次"


@pytest.fixture
def hung(tmp_path_factory):
    """The address of a model process that takes no request."""
    address = str(tmp_path_factory.mktemp("s") / "m")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(0)
        yield address


def test_a_model_suggests_what_it_predicts(
    project, load, api, member, pages, tmp_path, settings, hung, monkeypatch
):
    monkeypatch.setattr(sources, "failures", {})
    load(*learnable(), {"text": TEXT})
    start_run(project=project, options=Options("lstm-crf", epochs=2))
    train_model(claim_next(), tmp_path)
    change_suggesting(project=project, user=None, source="model", confidence=0)
    ((spans, _),) = predict(find_model(project), [TEXT])
    assert "LOC" in {span.label for span in spans}
    assert Worker(api(member("ann"))).next()["suggestions"] == [s._asdict() for s in spans]

    merge_label(label=project.labels.get(name="LOC"), into=project.labels.get(name="ORG"))
    merged = tuple(span._replace(label=span.label.replace("LOC", "ORG")) for span in spans)
    assert predict(find_model(project), [TEXT])[0][0] == merged
    assert pages.get("/projects/news/suggestions/?trial=model").context["tried"][0][1]

    learnt = project.documents.filter(split="clean").values_list("pk", flat=True)[:2]
    curation.move(project=project, user=None, document_ids=list(learnt), split="test")
    assert "since this model was trained: 2." in pages.get("/projects/news/suggestions/").text

    settings.MODEL_SOCKET = hung
    monkeypatch.setattr(sources, "PATIENCE", 0.05)
    assert Worker(api(member("bob"))).next()["suggestions"] is None


@pytest.mark.parametrize("length", [1, 4 * 10**6])
def test_a_hung_process_is_given_up_on_even_once_its_backlog_is_full(hung, length):
    started = time.monotonic()
    for _ in range(3):
        with pytest.raises(Unavailable):
            client.ask(hung, Path("model"), ["a" * length], patience=0.02)
    assert time.monotonic() - started < 5
