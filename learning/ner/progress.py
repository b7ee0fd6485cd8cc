"""The events that a run reports while it trains."""

import time
from collections.abc import Callable, Sequence
from typing import Any

INTERVAL = 0.5  # seconds between step events


class Progress:
    def __init__(self, stages: Sequence[str], send: Callable[[dict[str, Any]], None]) -> None:
        self._stages = stages
        self._send = send
        self._place: dict[str, Any] = {}
        self._due = 0.0

    def begin(self, stage: str, epoch: int, epochs: int) -> None:
        self._place = {
            "stage": stage,
            "stage_index": self._stages.index(stage),
            "stages": len(self._stages),
            "epoch": epoch,
            "epochs": epochs,
        }

    def step(self, fraction: float) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + INTERVAL
            self._send({"event": "step", **self._place, "fraction": fraction})

    def epoch(self, loss: float, dev_f1: float | None) -> None:
        self._send({"event": "epoch", **self._place, "loss": loss, "dev_f1": dev_f1})
