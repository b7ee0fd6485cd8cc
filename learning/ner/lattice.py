"""The CRF's forward and backward sums, and the partition function's gradient from them.

They run on probabilities that are rescaled at every position, so a step is one matrix
product and no exponential. float64 keeps that exact while the scores at a position lie
within some hundreds of each other. `plain_log_partition` is the textbook form.
"""

from typing import Any

import torch
from torch import Tensor

from learning.ner.padding import Lengths


def plain_log_partition(
    emissions: Tensor, start: Tensor, transitions: Tensor, end: Tensor, lengths: Lengths
) -> Tensor:
    """The reference for faster forms: log space, with the gradient left to autograd."""
    floor = torch.finfo(emissions.dtype).min / 4  # the gradient at -inf is NaN
    start, transitions, end = (part.clamp(min=floor) for part in (start, transitions, end))
    alpha = start + emissions[0]  # [B, K]
    for t in range(1, len(emissions)):
        moved = (alpha[:, :, None] + transitions).logsumexp(1) + emissions[t]
        alpha = torch.where(lengths.mask[t, :, None], moved, alpha)
    return (alpha + end).logsumexp(1)


class Lattice:
    """Values after a row's end mean nothing, and never reach those before it."""

    def __init__(
        self, emissions: Tensor, start: Tensor, transitions: Tensor, end: Tensor, lengths: Lengths
    ) -> None:
        self.lengths = lengths
        emissions = emissions.double().masked_fill(~lengths.mask[..., None], 0)
        shift = emissions.amax(2, keepdim=True)
        weights = (emissions - shift).exp()  # [T, B, K]
        self.moves, edges = transitions.double().exp(), torch.stack([start, end]).double().exp()

        # The backward sums are forward sums over the reversed rows, so one loop does both.
        both = torch.stack([weights, lengths.reverse(weights)], dim=1)  # [T, 2, B, K]
        moves = torch.stack([self.moves, self.moves.T])
        arriving = torch.empty_like(both)  # all paths up to a tag, without its own weight
        scales = both.new_empty(*both.shape[:3], 1)
        arriving[0] = edges[:, None]
        leaving = None
        for here, weight, scale in zip(arriving, both, scales, strict=True):
            if leaving is not None:
                torch.bmm(leaving, moves, out=here)
            leaving = weight.mul_(here)
            leaving /= torch.sum(leaving, 2, keepdim=True, out=scale)

        self.before, self.after = arriving[:, 0], lengths.reverse(arriving[:, 1])
        self.alpha, self.beta = both[:, 0], lengths.reverse(both[:, 1])  # with the tag's weight
        logs = (scales[:, 0].log() + shift)[..., 0].masked_fill(~lengths.mask, 0)
        self.log_partition = logs.sum(0) + (lengths.last(self.alpha) @ edges[1]).log()  # [B]

    def marginals(self) -> Tensor:
        """P(tag at t), [T, B, K]; zero after a row's end."""
        joint = self.alpha * self.after
        return (joint / joint.sum(2, keepdim=True)).masked_fill(~self.lengths.mask[..., None], 0)

    def expected_transitions(self, weights: Tensor) -> Tensor:
        """[K, K]: how often each transition is expected, summed over rows with `weights` [B]."""
        totals = (self.before[1:] * self.beta[1:]).sum(2)
        shares = (weights / totals).masked_fill(~self.lengths.mask[1:], 0)  # [T - 1, B]
        left = self.alpha[:-1] * shares[..., None]
        return left.flatten(0, 1).T @ self.beta[1:].flatten(0, 1) * self.moves

    def conditionals(self, tags: Tensor) -> Tensor:
        """P(tags[t] | tags[t - 1]), [T, B]; one at the first position."""
        chosen = tags[..., None]
        onward = self.moves[tags[:-1], tags[1:]] * self.beta.gather(2, chosen)[1:, :, 0]
        chances = onward / self.after.gather(2, chosen)[:-1, :, 0]
        return torch.cat([chances.new_ones(1, tags.shape[1]), chances])


class LogPartition(torch.autograd.Function):
    """Its gradient is the expected count of each tag and transition."""

    @staticmethod
    def forward(
        ctx: Any,
        emissions: Tensor,
        start: Tensor,
        transitions: Tensor,
        end: Tensor,
        lengths: Lengths,
    ) -> Tensor:
        ctx.lattice = Lattice(emissions, start, transitions, end, lengths)
        return ctx.lattice.log_partition.to(emissions.dtype, copy=True)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        lattice, weights = ctx.lattice, outer[0]  # [B]
        tags = (lattice.marginals() * weights[:, None]).to(weights.dtype)
        transitions = lattice.expected_transitions(weights).to(weights.dtype)
        return tags, tags[0].sum(0), transitions, lattice.lengths.last(tags).sum(0), None
