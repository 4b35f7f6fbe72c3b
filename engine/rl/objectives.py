"""Policy-gradient objectives, with one value for each task.

A `log_ratio` is the change in an action's log-probability since it was sampled. It starts at zero,
though its gradient does not. It and the advantages are [tasks, rollouts, time].
"""

import torch
from torch import Tensor

from engine.rl.advantages import decay_matrix

CLIP = 0.2
LARGEST_LOG_RATIO = 5.0  # keeps the exponentials finite


def reinforce(log_ratio: Tensor, advantages: Tensor, dice_lambda: float) -> Tensor:
    """Return a surrogate with REINFORCE's gradient, whose second derivative allows for sampling.

    Differentiating the usual log-probability times advantage twice would treat the rollouts as
    given, and give a policy no credit for gathering informative ones. This is Loaded DiCE
    (Farquhar, Whiteson and Foerster, 2019). With a `dice_lambda` of 1 the second derivative is
    exact. A smaller one discounts the effect of earlier actions on each state, which lowers the
    variance; 0 is the low-variance estimator of Rothfuss et al. (2019).
    """
    through = log_ratio @ decay_matrix(dice_lambda, log_ratio).T
    return ((_ratio(through) - _ratio(through - log_ratio)) * advantages).sum((1, 2))


def proximal(log_ratio: Tensor, advantages: Tensor) -> Tensor:
    """Return PPO's clipped objective (Schulman et al., 2017)."""
    ratio = _ratio(log_ratio)
    clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
    return torch.minimum(ratio * advantages, clipped * advantages).sum((1, 2))


def divergence(log_ratio: Tensor, alive: Tensor) -> Tensor:
    """Estimate the KL divergence from the policy that sampled the actions."""
    return (log_ratio.square() / 2 * alive).sum((1, 2)) / alive.sum((1, 2))


def _ratio(log_ratio: Tensor) -> Tensor:
    return log_ratio.clamp_max(LARGEST_LOG_RATIO).exp()
