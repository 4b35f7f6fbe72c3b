"""Meta-SGD: MAML with a learned step size for every weight."""

from dataclasses import replace

import torch
from torch import nn

from engine.learners.gradient.maml import MAML
from engine.learners.gradient.options import GradientOptions
from engine.networks.base import Weights
from engine.tasks.family import Family


class MetaSGD(MAML):
    """Is MAML that also learns a step size for every single weight.

    Unlike the paper's, its step sizes stay positive, so that every step points downhill.
    """

    about = replace(
        MAML.about,
        name="metasgd",
        title="Meta-SGD",
        paper="Li, Zhou, Chen and Li (2017), Meta-SGD: Learning to Learn Quickly for Few-Shot "
        "Learning",
        idea="MAML that also learns a step size for every single weight.",
        rule=r"\min_{\theta, \alpha} \sum_i L_i^{\text{query}}"
        r"\big(\theta - \alpha \odot \nabla_\theta L_i^{\text{support}}(\theta)\big)",
        use_when="Adapting must take very few steps, and twice the parameters is no burden.",
        colour="#A04818",
        dash="dashdot",
    )

    def __init__(
        self, family: Family, options: GradientOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        # Relative to the layer's step size. All classes share the head's one column.
        self.log_factors = nn.ParameterDict(
            {name: torch.zeros_like(value) for name, value in self.network.initial.items()}
        )

    def rates(self) -> Weights:
        return {n: rate * self.log_factors[n].exp() for n, rate in super().rates().items()}
