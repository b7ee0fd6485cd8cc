"""Asking the model process. This is all that the web process knows of models."""

from collections.abc import Sequence
from multiprocessing.connection import Client
from pathlib import Path

from annotate.messages import Message, Unavailable
from learning.serving.protocol import Scored, receive, send

PATIENCE = 300  # seconds


def ask(address: str, folder: Path, texts: Sequence[str]) -> list[Scored]:
    try:
        with Client(address, "AF_UNIX") as connection:
            send(connection, {"folder": str(folder), "texts": list(texts)})
            if not connection.poll(PATIENCE):
                raise TimeoutError
            reply = receive(connection)
    except (OSError, EOFError) as error:
        raise Unavailable(
            Message("model_unavailable", "The model process is starting. Try again in a moment.")
        ) from error
    if "errors" in reply:
        raise Unavailable(*map(Message.from_json, reply["errors"]))
    return reply["predictions"]
