"""How the model process shares its time, with a stand-in for a slow model."""

import threading
import time
from multiprocessing import Pipe
from multiprocessing.connection import Listener
from queue import SimpleQueue

import pytest

from learning.serving import client, process, warm
from learning.serving.protocol import receive


@pytest.fixture
def slow(tmp_path, monkeypatch):
    """A transformer's folder. Its model marks each whole text, and the list has its batches."""
    batches = []

    def predict_with(folder, texts):
        batches.append(texts)
        time.sleep(0.02)
        return [[(0, len(text), "X", 1.0)] for text in texts]

    (tmp_path / "transformer").mkdir()
    monkeypatch.setattr("learning.serving.warm.predict_with", predict_with)
    return str(tmp_path), batches


def test_a_long_request_holds_up_no_short_one_and_ends_with_its_caller(slow):
    folder, batches = slow
    (long, its_end), (short, other_end) = Pipe(), Pipe()
    left = process.take_turn([process.Request(its_end, folder, ["a" * 500] * 9)])
    left = process.take_turn([process.Request(other_end, folder, ["bb"]), *left])
    assert receive(short) == {"predictions": [[[0, 2, "X", 1.0]]]}
    long.close()
    assert process.take_turn(left) == []
    assert [len(batch) for batch in batches] == [1, 2]


def test_a_caller_waits_for_as_long_as_parts_keep_coming(slow, tmp_path_factory):
    folder, address = slow[0], str(tmp_path_factory.mktemp("s") / "s")
    texts = ["a" * length for length in range(500, 560)]  # a turn each: 1.2 s in all

    def serve(listener):
        connection = listener.accept()
        batch = [process.Request(connection, **receive(connection))]
        while batch := process.take_turn(batch):
            pass

    with Listener(address, "AF_UNIX") as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        found = client.ask(address, folder, texts, patience=1)
    assert [spans[0][1] for spans in found] == [len(text) for text in texts]


def test_a_model_that_is_loading_holds_up_no_warm_one(slow, monkeypatch):
    may_end, waiting = threading.Event(), SimpleQueue()

    class Model:
        @classmethod
        def load(cls, folder):
            if folder == "broken":
                raise OSError
            assert folder == "small" or may_end.wait(30)
            return cls()

    def ask(folder):
        mine, its = Pipe()
        waiting.put(process.Request(its, folder, ["a"]))
        return mine

    def answer(connection):
        assert connection.poll(20)
        return list(receive(connection))

    monkeypatch.setattr(warm, "Model", Model)
    threading.Thread(target=process.serve, args=[waiting], daemon=True).start()
    assert [answer(ask(folder)) for folder in ("broken", "small")] == [["errors"], ["predictions"]]
    large = ask("large")
    assert answer(ask("small")) == ["predictions"]
    assert not large.poll()
    may_end.set()
    assert answer(large) == ["predictions"]
    warm.load.cache_clear()
    assert not warm.is_warm("small")
