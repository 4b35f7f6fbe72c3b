"""Helpers for coordinate-wise update rules, which treat all weights as one vector."""

import torch
from torch import Tensor

from engine.networks.base import Weights

RANGE = 10.0  # `magnitude_and_sign` resolves magnitudes down to exp(-RANGE)


def flat(weights: Weights) -> Tensor:
    """Concatenate all weights into one row for each task: [tasks, coordinates]."""
    return torch.cat([value.flatten(1) for value in weights.values()], 1)


def shaped(coordinates: Tensor, like: Weights) -> Weights:
    """Undo `flat`: split coordinates into tensors with the names and shapes of `like`."""
    tasks = len(next(iter(like.values())))
    pieces = coordinates.view(tasks, -1).split([value[0].numel() for value in like.values()], 1)
    return {n: piece.view(v.shape) for (n, v), piece in zip(like.items(), pieces, strict=True)}


def magnitude_and_sign(values: Tensor) -> list[Tensor]:
    """Encode values of any size as a log-magnitude and a sign, which suit a network's inputs.

    This is the preprocessing of Andrychowicz et al. (2016), appendix A.
    """
    smallest = torch.e**-RANGE
    return [values.abs().clamp_min(smallest).log() / RANGE, (values / smallest).clamp(-1, 1)]
