"""Sequences of different lengths as one tensor, time first."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Lengths:
    """Where each row of a [T, B, ...] tensor ends. No row is empty."""

    def __init__(self, lengths: Sequence[int] | np.ndarray, device: torch.device) -> None:
        # Worked out on the host, so that nothing waits for the device.
        self.host = np.asarray(lengths, np.int64)
        steps, rows = np.arange(self.host.max())[:, None], np.arange(len(self.host))
        real = steps < self.host
        mirror = np.where(real, self.host - 1 - steps, steps) * len(rows) + rows
        self.mask = torch.from_numpy(real).to(device)  # [T, B]
        self._mirror = torch.from_numpy(mirror.ravel()).to(device)
        self._last = self._mirror[: len(rows)]

    def reverse(self, values: Tensor) -> Tensor:
        """Each row backwards, with its padding still at the end."""
        return values.flatten(0, 1).index_select(0, self._mirror).view(values.shape)

    def last(self, values: Tensor) -> Tensor:
        """[T, B, ...] to [B, ...]: each row's last real position."""
        return values.flatten(0, 1).index_select(0, self._last)


def pad(rows: Sequence[np.ndarray], device: torch.device) -> tuple[Tensor, Lengths]:
    """Rows of whole numbers, each [length, ...], as [T, B, ...] with zeros after their ends."""
    lengths = [len(row) for row in rows]
    padded = np.zeros((max(lengths), len(rows), *rows[0].shape[1:]), np.int64)
    for column, row in enumerate(rows):
        padded[: len(row), column] = row
    return torch.from_numpy(padded).to(device), Lengths(lengths, device)
