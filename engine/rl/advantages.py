"""Advantage estimation with a linear baseline. Tensors are [tasks, rollouts, time]."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from engine.tasks.episode import precise

RIDGE = 1e-4


def decay_matrix(decay: float, like: Tensor) -> Tensor:
    """Return a [time, time] matrix with decay ** (row - column) on and below the diagonal."""
    times = torch.arange(like.shape[-1]).to(like)
    powers = (decay ** (times[:, None] - times).abs()).tril()
    return powers.masked_fill(powers < 1e-12, 0)  # denormal numbers are slow


def to_go(values: Tensor, decay: float) -> Tensor:
    """Return, at each time, the discounted sum of the values from then on."""
    return values @ decay_matrix(decay, values)


def state_features(observations: Tensor) -> Tensor:
    """Return the baseline's features: the observation, its squares, and powers of the time.

    They follow Duan et al. (2016).
    """
    time = torch.linspace(0, 1, observations.shape[2]).to(observations)
    powers = torch.linalg.vander(time, N=4).expand(*observations.shape[:3], -1)
    return torch.cat([observations, observations.square(), powers], -1)


def fitted(features: Tensor, targets: Tensor, alive: Tensor) -> Tensor:
    """Return each task's own least-squares fit of `targets`, zero where a rollout has ended."""
    rows = (features * alive[..., None]).flatten(1, 2)
    gram, moments = precise((rows.mT @ rows, rows.mT @ targets.flatten(1)[..., None]))
    # The ridge scales with each feature, so that a constant one cannot make the system singular.
    ridge = torch.diag_embed(RIDGE * gram.diagonal(dim1=1, dim2=2) + 1e-9)
    coefficients = torch.linalg.solve_ex(gram + ridge, moments).result
    return (rows @ coefficients.to(rows)).view_as(targets)


def advantages(
    rewards: Tensor, alive: Tensor, features: Tensor, discount: float, gae_lambda: float
) -> Tensor:
    """Return generalised advantages (Schulman et al., 2016), standardised within each task.

    `gae_lambda` is their λ. They are divided by the task's number of live time steps, so that
    summing over them gives a mean.
    """
    values = fitted(features, to_go(rewards, discount), alive)
    td_errors = rewards + discount * pad(values[..., 1:], (0, 1)) - values
    gains, shares = to_go(td_errors, discount * gae_lambda), alive / alive.sum((1, 2), keepdim=True)
    gains = gains - (gains * shares).sum((1, 2), keepdim=True)
    variance = (gains.square() * shares).sum((1, 2), keepdim=True)
    return gains * shares / (variance.sqrt() + 1e-8)
