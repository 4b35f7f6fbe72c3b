"""Attention over sets: nothing here knows the order of its tokens."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention

from engine.networks.mlp import linear, perceptron

HEADS = 4


class Memory(NamedTuple):
    """Holds a set's keys and values, ready to be attended to. The first token is the blank."""

    keys: Tensor  # [tasks, heads, tokens, width of a head]
    values: Tensor
    mask: Tensor  # [tasks, 1, 1, tokens], false for padding; or else a bias to add to the scores


class Attention(nn.Module):
    """Is multi-head attention with a learned blank token, so that a set may be empty."""

    def __init__(self, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (
            linear(width, width, generator) for _ in range(4)
        )
        self.blank = nn.Parameter(0.1 * torch.randn(2, 1, 1, width, generator=generator))

    def remember(self, keys: Tensor, values: Tensor, mask: Tensor) -> Memory:
        """Project a set's keys and values, put the blank first, and split them into heads."""
        keys, values = (
            self._split(torch.cat([blank.expand(len(part), -1, -1), part], 1))
            for blank, part in zip(self.blank, (self.key(keys), self.value(values)), strict=True)
        )
        return Memory(keys, values, pad(mask, (1, 0), value=True)[:, None, None])

    def forward(self, queries: Tensor, memory: Memory) -> Tensor:
        """Return what each query reads from the set: [tasks, queries, width]."""
        read = scaled_dot_product_attention(self._split(self.query(queries)), *memory)
        return self.out(read.transpose(1, 2).flatten(2))

    def weights(self, queries: Tensor, memory: Memory) -> Tensor:
        """Return the heads' mean weight on each token but the blank: [tasks, queries, tokens]."""
        keys = memory.keys
        each = torch.ones_like(keys[..., 0]).diag_embed()
        read = scaled_dot_product_attention(
            self._split(self.query(queries)), keys, each, memory.mask
        )
        return read.mean(1)[..., 1:]

    def _split(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(-1, (HEADS, -1)).transpose(1, 2)


class Block(nn.Module):
    """Is a pre-norm transformer layer whose tokens attend to a set, which need not be their own."""

    def __init__(self, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.before_attention, self.before_mlp = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = Attention(width, generator)
        self.mlp = perceptron([width, 2 * width, width], generator)
        # Starting near the identity lets a deep stack take a high learning rate.
        with torch.no_grad():
            for parameter in (*self.attention.out.parameters(), *self.mlp[-1].parameters()):
                parameter.mul_(0.2)

    def remember(self, tokens: Tensor, mask: Tensor) -> Memory:
        """Return the keys and values of `tokens`, for this layer to attend to."""
        normal = self.before_attention(tokens)
        return self.attention.remember(normal, normal, mask)

    def forward(self, tokens: Tensor, memory: Memory) -> Tensor:
        """Return the tokens after residual attention to `memory` and a residual MLP."""
        tokens = tokens + self.attention(self.before_attention(tokens), memory)
        return tokens + self.mlp(self.before_mlp(tokens))


class FourierFeatures(nn.Module):
    """Encodes an input as itself plus its sines and cosines at learned frequencies.

    Dot products of these features tell near inputs from far ones.
    """

    def __init__(
        self, inputs: int, frequencies: int, gain: float, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.gain, self.width = gain, inputs + 2 * frequencies
        self.frequencies = nn.Parameter(torch.randn(inputs, frequencies, generator=generator))

    def forward(self, x: Tensor) -> Tensor:
        """Map [..., inputs] to [..., inputs + 2 × frequencies]."""
        angles = (x * self.gain) @ self.frequencies
        return torch.cat([x * (self.gain / 4), angles.sin(), angles.cos()], -1)


class Scaled(nn.Module):
    """Multiplies an input by a gain, for a network that does without `FourierFeatures`."""

    def __init__(self, inputs: int, gain: float) -> None:
        super().__init__()
        self.gain, self.width = gain, inputs

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gain


def input_code(
    inputs: int, frequencies: int | None, gain: float, generator: torch.Generator
) -> FourierFeatures | Scaled:
    """Choose how a network reads its inputs: with Fourier features, or as they are."""
    return (
        FourierFeatures(inputs, frequencies, gain, generator)
        if frequencies
        else Scaled(inputs, gain)
    )
