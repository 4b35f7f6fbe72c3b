"""An MLP's Jacobian with respect to its weights, in factors.

At one input, a layer's Jacobian is the outer product of what enters the layer and the output's
slope along what leaves it. Kernels, curvature and samples all follow from those two vectors.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from engine.learners.gradient.descent import gradients
from engine.networks.base import Weights
from engine.networks.mlp import MLP


class Factors(NamedTuple):
    """For one group of weights. A bias, or an extra input, has the single input 1."""

    inputs: Tensor  # [tasks, points, fan in]
    slopes: Tensor  # [tasks, points, fan out]

    def kernel(self, other: "Factors") -> Tensor:
        """J Jᵀ between two sets of points: [tasks, points, other points]."""
        return (self.inputs @ other.inputs.mT) * (self.slopes @ other.slopes.mT)

    def diagonal(self) -> Tensor:
        return self.inputs.square().sum(-1) * self.slopes.square().sum(-1)


def factors(
    network: MLP, weights: Weights, x: Tensor, *, second_order: bool = False
) -> dict[str, Factors]:
    """The factors of each entry of `weights`, for a network with one output."""
    # With a copy of each bias for each point, one backward pass keeps the points apart.
    copies = {
        name: value.expand(-1, x.shape[1], -1)
        for name, value in weights.items()
        if not name.endswith("_weight")
    }
    _, slopes = gradients(
        lambda own: network(weights | own, x).sum((1, 2)), copies, second_order=second_order
    )
    found = {name: Factors(torch.ones_like(s[..., :1]), s) for name, s in slopes.items()}
    for layer, inputs in network.layer_inputs(weights, x).items():
        found[f"{layer}_weight"] = Factors(inputs, slopes[f"{layer}_bias"])
    return {name: found[name] for name in weights}
