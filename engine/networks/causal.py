"""SNAIL's stack of causal convolutions and attention (Mishra et al., 2018).

Every block concatenates its output to its input, so a token's final features contain its input to
every block. A sequence is therefore read once, and any number of queries can each be its next
token.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from engine.networks.mlp import linear
from engine.tasks.spaces import ABSENT


class Past(NamedTuple):
    """Holds a sequence that the stack has read, for queries to follow."""

    features: Tensor  # [tasks, tokens, width]
    mask: Tensor  # [tasks, tokens], false for padding and for what is still unread


class Dense(nn.Module):
    """Is a gated causal convolution of a token and the one `dilation` places before it."""

    def __init__(self, width: int, filters: int, dilation: int, generator: torch.Generator) -> None:
        super().__init__()
        self.dilation, self.added = dilation, filters
        self.own, self.earlier = (linear(width, 2 * filters, generator) for _ in range(2))
        with torch.no_grad():  # the order of examples is mostly noise, so start nearly ignoring it
            self.earlier.weight.mul_(0.1)

    def forward(self, tokens: Tensor, past: Tensor, gaps: Tensor) -> Tensor:
        """Return the channels to append to `tokens`.

        `gaps` [tasks, tokens, past tokens] says how many places earlier each past token lies.
        """
        shift = (gaps == self.dilation).to(tokens.dtype)
        value, gate = self.own(tokens).baddbmm(shift, self.earlier(past)).chunk(2, -1)
        return value.tanh() * gate.sigmoid()


class Lookup(nn.Module):
    """Is one head of causal attention. It can also attend to a blank, as the past may be empty."""

    def __init__(self, width: int, keys: int, values: int, generator: torch.Generator) -> None:
        super().__init__()
        self.added = values
        self.query, self.key = (linear(width, keys, generator) for _ in range(2))
        self.value = linear(width, values, generator)
        # With equal query and key weights, similar tokens attend to each other from the start,
        # which avoids a long plateau in training.
        with torch.no_grad():
            nn.init.orthogonal_(self.key.weight, generator=generator)
            self.query.weight.copy_(self.key.weight)

    def weights(self, tokens: Tensor, past: Tensor, gaps: Tensor) -> Tensor:
        """Return the weights on past tokens, without the blank's: [tasks, tokens, past tokens]."""
        scores = self.query(tokens) @ self.key(past).mT / math.sqrt(self.key.out_features)
        return pad(scores.where(gaps > 0, ABSENT), (1, 0)).softmax(-1)[..., 1:]

    def forward(self, tokens: Tensor, past: Tensor, gaps: Tensor) -> Tensor:
        """Return the channels to append to `tokens`: the weighted sum of earlier tokens' values."""
        return self.weights(tokens, past, gaps) @ self.value(past)


class CausalStack(nn.Module):
    """Stacks three attention blocks, with a run of dilated convolutions between each two."""

    def __init__(
        self,
        width: int,
        *,
        filters: int,
        keys: int,
        values: int,
        length: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        dilations = [2**power for power in range(math.ceil(math.log2(length)))]
        self.blocks: list[Dense | Lookup] = []
        self.widths: list[int] = []  # of each block's input
        for dilation in (None, *dilations, None, *dilations, None):
            self.blocks.append(
                Dense(width, filters, dilation, generator)
                if dilation
                else Lookup(width, keys, values, generator)
            )
            self.widths.append(width)
            width += self.blocks[-1].added
        self.layers, self.width = nn.ModuleList(self.blocks), width

    def read(self, tokens: Tensor, mask: Tensor) -> Past:
        """Run a sequence [tasks, tokens, width] through every block, and keep its features."""
        gaps = _gaps(mask.cumsum(1), mask)
        for block in self.blocks:
            tokens = torch.cat([tokens, block(tokens, tokens, gaps)], -1)
        return Past(tokens, mask)

    def forward(self, queries: Tensor, past: Past) -> Tensor:
        """Return the features of each query, as if it alone came next in the sequence."""
        gaps = _next_gaps(queries, past)
        for block, width in zip(self.blocks, self.widths, strict=True):
            queries = torch.cat([queries, block(queries, past.features[..., :width], gaps)], -1)
        return queries

    def attention(self, queries: Tensor, past: Past) -> Tensor:
        """Return the mean of the three attention blocks' weights: [tasks, queries, tokens]."""
        features, gaps = self(queries, past), _next_gaps(queries, past)
        heads = [
            block.weights(features[..., :width], past.features[..., :width], gaps)
            for block, width in zip(self.blocks, self.widths, strict=True)
            if isinstance(block, Lookup)
        ]
        return torch.stack(heads).mean(0)


def _gaps(places: Tensor, mask: Tensor) -> Tensor:
    """Return how far before each of `places` each token lies. Padding takes up no place."""
    return (places[:, :, None] - mask.cumsum(1)[:, None]) * mask[:, None]


def _next_gaps(queries: Tensor, past: Past) -> Tensor:
    places = past.mask.sum(1, keepdim=True) + 1
    return _gaps(places, past.mask).expand(-1, queries.shape[1], -1)
