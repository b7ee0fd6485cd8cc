"""From token numbers to states in context: embeddings, dropout and the BiLSTM."""

import torch
from torch import Tensor, nn

from learning.ner.padding import Lengths
from learning.ner.vocabulary import UNKNOWN

TOKEN_SCALE = 0.3  # standard deviation of new token embeddings, and of pretrained ones


class Embedder(nn.Module):
    """A token's embedding, joined with the sum of its features' embeddings."""

    token_hiding: Tensor
    feature_hiding: Tensor

    def __init__(self, tokens: int, token_width: int, features: int, feature_width: int) -> None:
        super().__init__()
        self.width = token_width + feature_width
        self.sparse = False
        self.tokens = nn.Parameter(torch.randn(tokens + 1, token_width) * TOKEN_SCALE)
        # From zero, so that a feature which training has not met is the same as none.
        self.features = nn.Parameter(torch.zeros(features + 1, feature_width))
        # Training hides rare entries with these chances, and so learns to do without them.
        self.register_buffer("token_hiding", torch.zeros(tokens + 1), persistent=False)
        self.register_buffer("feature_hiding", torch.zeros(features + 1), persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        """[T, B, columns] to [T, B, width]."""
        tokens, features = ids[..., 0], ids[..., 1:]
        if self.training:
            tokens = _hide(tokens, self.token_hiding)
            features = _hide(features, self.feature_hiding)
        embedded = nn.functional.embedding(tokens, self.tokens, sparse=self.sparse)
        if not features.numel():
            return embedded
        extra = nn.functional.embedding(
            features, self.features, padding_idx=UNKNOWN, sparse=self.sparse
        )
        return torch.cat([embedded, extra.sum(2)], dim=2)


def _hide(ids: Tensor, chances: Tensor) -> Tensor:
    return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < chances[ids], UNKNOWN)


class Dropout(nn.Module):
    """The trainer sets the rate."""

    rate = 0.0

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or values.is_cuda:
            return nn.functional.dropout(values, self.rate, self.training)
        # A processor draws random numbers slowly, so each 64-bit draw decides four values.
        draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        chances = draws.view(torch.int16)[: values.numel()].view(values.shape)
        kept = chances.to(values.dtype).ge_(round(self.rate * 2**16) - 2**15)
        return values * kept.div_(1 - self.rate)


class BiLSTM(nn.Module):
    """Two one-way LSTMs, of which the second reads each row reversed.

    Padding therefore comes last for both, and cannot touch a real position. Packed sequences
    would do the same, but they miss the processor's fused LSTM kernel.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, hidden)
        self.behind = nn.LSTM(width, hidden)
        for name, weights in self.named_parameters():
            if "weight" in name:
                nn.init.xavier_uniform_(weights)
            else:
                nn.init.zeros_(weights)

    def forward(self, values: Tensor, lengths: Lengths) -> Tensor:
        """[T, B, width] to [T, B, 2 hidden]."""
        ahead, _ = self.ahead(values)
        behind, _ = self.behind(lengths.reverse(values))
        return torch.cat([ahead, lengths.reverse(behind)], dim=2)
