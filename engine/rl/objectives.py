"""What policies ascend, for each task.

A `log_ratio` is how far an action's log-probability has moved since it was sampled: zero at first,
but not its gradient. It and the advantages are [tasks, rollouts, time].
"""

import torch
from torch import Tensor

from engine.rl.advantages import decay_matrix

CLIP = 0.2
LARGEST_LOG_RATIO = 5.0  # keeps the exponentials finite


def reinforce(log_ratio: Tensor, advantages: Tensor, dice_lambda: float) -> Tensor:
    """Its gradient is REINFORCE's, and its second derivative knows that the actions were sampled.

    Differentiating the usual log-probability times advantage twice would treat the rollouts as
    given, and give a policy no credit for gathering informative ones. This is Loaded DiCE
    (Farquhar, Whiteson and Foerster, 2019). With a `dice_lambda` of 1 the second derivative is
    exact. Less fades out how earlier actions led to each state, for less noise; 0 is the
    low-variance estimator of Rothfuss et al. (2019).
    """
    through = log_ratio @ decay_matrix(dice_lambda, log_ratio).T
    return ((_ratio(through) - _ratio(through - log_ratio)) * advantages).sum((1, 2))


def proximal(log_ratio: Tensor, advantages: Tensor) -> Tensor:
    """PPO's clipped objective (Schulman et al., 2017)."""
    ratio = _ratio(log_ratio)
    clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
    return torch.minimum(ratio * advantages, clipped * advantages).sum((1, 2))


def divergence(log_ratio: Tensor, alive: Tensor) -> Tensor:
    """An estimate of the KL divergence from the policy that sampled the actions."""
    return (log_ratio.square() / 2 * alive).sum((1, 2)) / alive.sum((1, 2))


def _ratio(log_ratio: Tensor) -> Tensor:
    return log_ratio.clamp_max(LARGEST_LOG_RATIO).exp()
