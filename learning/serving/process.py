"""The model process: `python -m learning.serving.process SOCKET`.

It works in turns. Each takes some texts of every waiting request, so a long request holds up no
short one, and those that arrive meanwhile join the next batch. Another thread loads the models,
which takes a transformer many seconds, so that those that are warm go on answering.
"""

import logging
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection, Listener
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from annotate.messages import Message, Refusal
from crowdspan.processes import end_with_parent, leave_a_core
from learning.ner.archive import TRANSFORMER
from learning.serving.protocol import receive, send

# Characters of one request in a turn: a second or so on one core.
TURN, TRANSFORMER_TURN = 200_000, 500
# Seconds. Each of a prediction's many torch calls waits this long for a thread that is loading.
SWITCH = 0.0002


@dataclass
class Request:
    connection: Connection
    folder: str
    texts: list[str]  # those still to do
    loaded: bool = False  # it has waited for its model once, and so will not again

    def take(self, characters: int) -> list[str]:
        """At least one text."""
        count = 0
        while count < len(self.texts) and characters > 0:
            characters -= len(self.texts[count])
            count += 1
        taken, self.texts = self.texts[:count], self.texts[count:]
        return taken


def listen(listener: Listener, waiting: SimpleQueue[Request]) -> None:
    while True:
        with suppress(OSError, EOFError):  # the caller went away
            connection = listener.accept()
            waiting.put(Request(connection, **receive(connection)))


def load(cold: SimpleQueue[Request], waiting: SimpleQueue[Request]) -> None:
    from learning.serving import warm

    while True:
        request, usual = cold.get(), sys.getswitchinterval()
        sys.setswitchinterval(SWITCH)
        try:
            warm.load(request.folder)
        except Exception as error:
            with request.connection, suppress(OSError):
                send(request.connection, failure(request.folder, error))
        else:
            request.loaded = True
            waiting.put(request)
        sys.setswitchinterval(usual)


def failure(folder: str, error: Exception) -> dict[str, Any]:
    if isinstance(error, Refusal):
        logging.error("%s", error)  # it names a path, which is for the operator alone
    else:
        logging.error("The model in %s failed", folder, exc_info=error)
    cause = Message("model_failed", "The model failed. The server's log has the cause.")
    return {"errors": [cause.to_json()]}


def replies(folder: str, parts: list[list[str]]) -> list[dict[str, Any]]:
    from learning.serving.warm import predict_with

    try:
        found = iter(predict_with(folder, [text for part in parts for text in part]))
        return [{"predictions": list(islice(found, len(part)))} for part in parts]
    except Exception as error:
        return [failure(folder, error)] * len(parts)


def take_turn(batch: list[Request]) -> list[Request]:
    """Returns the requests that need another."""
    by_model, unfinished = defaultdict(list), []
    for request in batch:
        if request.connection.poll():  # a caller sends once, so this one has given up
            request.connection.close()
        else:
            by_model[request.folder].append(request)
    for folder, requests in by_model.items():
        turn = TRANSFORMER_TURN if Path(folder, TRANSFORMER).exists() else TURN
        parts = [request.take(turn) for request in requests]
        for request, reply in zip(requests, replies(folder, parts), strict=True):
            with suppress(OSError):
                send(request.connection, reply)
                if request.texts and "errors" not in reply:
                    unfinished.append(request)
                    continue
            request.connection.close()
    return unfinished


def serve(waiting: SimpleQueue[Request]) -> None:
    from learning.serving.warm import is_warm  # slow, so early callers wait in the queue

    cold: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=load, args=(cold, waiting), daemon=True).start()
    batch: list[Request] = []
    while True:
        ready = []
        for request in [waiting.get() for _ in range(max(waiting.qsize(), not batch))]:
            if request.loaded or is_warm(request.folder):
                ready.append(request)
            else:
                cold.put(request)
        batch = take_turn(ready + batch)


def main(address: str) -> None:
    end_with_parent()
    leave_a_core()
    Path(address).unlink(missing_ok=True)  # left by a process that was killed
    waiting: SimpleQueue[Request] = SimpleQueue()
    listener = Listener(address, "AF_UNIX", backlog=128)
    threading.Thread(target=listen, args=(listener, waiting), daemon=True).start()
    serve(waiting)


if __name__ == "__main__":
    main(sys.argv[1])
