"""Sampling from a categorical distribution, using normal draws that were made beforehand."""

import torch
from torch import Tensor


def choose(log_weights: Tensor, draws: Tensor) -> Tensor:
    """Sample indices [tasks, samples] by weight, given normal draws [tasks or 1, samples, choices].

    It uses the Gumbel-max trick, so a choice rarely changes when the weights change a little.
    """
    gumbel = -(-torch.special.log_ndtr(draws)).log()
    return (log_weights[:, None] + gumbel).argmax(-1)
