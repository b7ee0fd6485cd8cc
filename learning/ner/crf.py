"""A linear-chain CRF in which ill-formed BIOES sequences have no probability.

Shapes: T positions, B texts, K tags.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from annotate.spans.tags import TagScheme
from learning.ner.lattice import Lattice, LogPartition
from learning.ner.padding import Lengths


class Potentials(NamedTuple):
    start: Tensor  # [K]
    transitions: Tensor  # [K from, K to]
    end: Tensor  # [K]


class CRF(nn.Module):
    may_start: Tensor
    may_follow: Tensor
    may_end: Tensor

    def __init__(self, scheme: TagScheme) -> None:
        super().__init__()
        size = len(scheme)
        self.start = nn.Parameter(torch.zeros(size))
        self.transitions = nn.Parameter(torch.zeros(size, size))
        self.end = nn.Parameter(torch.zeros(size))

        # The label that a tag leaves open must be the one that the next tag continues.
        leaves = [label if prefix in "BI" else None for prefix, label in scheme.tags]
        continues = [label if prefix in "IE" else None for prefix, label in scheme.tags]
        for name, allowed in (
            ("may_start", [label is None for label in continues]),
            ("may_follow", [[left == right for right in continues] for left in leaves]),
            ("may_end", [label is None for label in leaves]),
        ):
            self.register_buffer(name, torch.tensor(allowed), persistent=False)

    def potentials(self) -> Potentials:
        return Potentials(
            self.start.masked_fill(~self.may_start, -torch.inf),
            self.transitions.masked_fill(~self.may_follow, -torch.inf),
            self.end.masked_fill(~self.may_end, -torch.inf),
        )

    def log_partition(self, emissions: Tensor, lengths: Lengths) -> Tensor:
        """[T, B, K] to [B]."""
        return LogPartition.apply(emissions, *self.potentials(), lengths)

    def score(self, emissions: Tensor, tags: Tensor, lengths: Lengths) -> Tensor:
        """The unnormalised log probability [B] of well-formed `tags` [T, B]."""
        emitted = emissions.gather(2, tags[..., None])[..., 0]
        pairs = tags[:-1] * len(self.start) + tags[1:]
        moved = self.transitions.flatten().index_select(0, pairs.flatten()).view(pairs.shape)
        return (
            self.start.index_select(0, tags[0])
            + (emitted * lengths.mask).sum(0)
            + (moved * lengths.mask[1:]).sum(0)
            + self.end.index_select(0, lengths.last(tags))
        )

    @torch.no_grad()
    def viterbi(self, emissions: Tensor, lengths: Lengths) -> np.ndarray:
        """The likeliest tags [T, B]; O after a row's end."""
        start, transitions, end = (part.double() for part in self.potentials())
        best = emissions.to(torch.float64, copy=True)  # sums over a long text outgrow float32
        pointers = torch.zeros_like(best, dtype=torch.long)
        best[0] += start
        for t in range(1, len(best)):
            reached, pointers[t] = (best[t - 1, :, :, None] + transitions).max(1)
            best[t] += reached

        tag = (lengths.last(best) + end).argmax(1).cpu().numpy()
        back, rows = pointers.cpu().numpy(), np.arange(len(tag))
        tags = np.zeros(best.shape[:2], np.int64)
        for t in reversed(range(len(best))):
            real = t < lengths.host
            tags[t] = tag * real
            tag = np.where(real, back[t, rows, tag], tag)
        return tags

    @torch.no_grad()
    def chances(self, emissions: Tensor, tags: Tensor, lengths: Lengths) -> tuple[Tensor, Tensor]:
        """P(tag) and P(tag | the tag before it), each [T, B].

        The first at a span's start, times the second at its other tokens, is the span's
        marginal probability.
        """
        lattice = Lattice(emissions, *self.potentials(), lengths=lengths)
        return lattice.marginals().gather(2, tags[..., None])[..., 0], lattice.conditionals(tags)
