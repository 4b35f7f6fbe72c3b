"""Sampling from a weighted list with draws that were made beforehand."""

import torch
from torch import Tensor


def choose(log_weights: Tensor, draws: Tensor) -> Tensor:
    """Indices [tasks, samples] drawn by weight, from normal draws [tasks or 1, samples, choices].

    By the Gumbel-max trick, a choice rarely changes when the weights change a little.
    """
    gumbel = -(-torch.special.log_ndtr(draws)).log()
    return (log_weights[:, None] + gumbel).argmax(-1)
