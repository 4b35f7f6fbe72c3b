"""The Bayes reference: the best that any learner could do on a family's own tasks."""

from typing import Self

import torch
from torch import Tensor

from engine.learners.base import SAMPLED_FUNCTIONS, About
from engine.learners.baseline.kernels import KernelPosterior
from engine.learners.baseline.quadrature import NODES, QuadraturePosterior
from engine.learners.process.base import OnePassLearner
from engine.settings import Settings
from engine.tasks.episode import Examples
from engine.tasks.family import Family
from engine.tasks.gaussian import GaussianFamily
from engine.tasks.linear import LinearFamily


class BayesReference(OnePassLearner):
    """Predicts Bayes-optimally: it knows the family and its noise levels, but not the task."""

    trained = False
    prediction_draws = SAMPLED_FUNCTIONS
    family: LinearFamily | GaussianFamily
    about = About(
        name="bayes",
        title="Bayes reference",
        group="Reference",
        paper="Bayes' rule, with the family's own distribution as the prior",
        idea="Knows the formula behind the family, so no learner can beat it on average.",
        rule=r"p(y \mid x, S) = \int p(y \mid x, \tau)\, p(\tau \mid S)\, d\tau",
        use_when="You can write down how your tasks arise. Here it marks the ceiling.",
        step=None,
        kinds=("curve",),
        uncertainty="the posterior over the task's parameters, integrated numerically",
        oracle=True,
        colour="#8C6BB1",
        dash="dashdot",
    )

    def __init__(
        self, family: LinearFamily | GaussianFamily, options: Settings, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        if isinstance(family, LinearFamily):
            self.draw_size = NODES * len(family.forms) * len(family.noise_levels)
        else:
            self.draw_size = KernelPosterior.draw_size(family)

    @classmethod
    def supports(cls, family: Family) -> bool:
        # The posterior of a period is too sharp for any grid that could be searched live.
        gridded = isinstance(family, GaussianFamily) and len(family.parameters) == 2
        return gridded or isinstance(family, LinearFamily)

    def told_noise(self, noise: float) -> Self:
        return type(self)(self.family.with_noise(noise), self.options, torch.Generator())

    def condition(self, support: Examples, draws: Tensor) -> QuadraturePosterior | KernelPosterior:
        if isinstance(self.family, LinearFamily):
            return QuadraturePosterior(self.family, support, draws)
        return KernelPosterior(self.family, support, draws)
