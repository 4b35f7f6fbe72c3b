"""The learned optimiser: an LSTM that turns gradients into steps."""

from itertools import pairwise
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.learners.base import About
from engine.learners.gradient.base import GradientLearner
from engine.learners.gradient.coordinates import flat, magnitude_and_sign, shaped
from engine.learners.gradient.descent import TINY, Rule
from engine.learners.gradient.laplace import LAPLACE
from engine.learners.gradient.options import GradientOptions
from engine.networks.base import Weights
from engine.networks.recurrent import KEPT_PER_UNIT, LSTM, Carry
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family


class JudgedOptions(GradientOptions):
    """Adds the choice of whether the support loss or the query loss trains a learned optimiser."""

    judged_on: Literal["support", "query"] = Field(
        "support", description="Whose loss trains the optimiser; in the paper, the one it descends"
    )

    def departures(self) -> list[str]:
        on_queries = ["an optimiser that was trained on the queries"] * (self.judged_on == "query")
        return super().departures() + on_queries


class OptimiserOptions(JudgedOptions):
    """Adds the size of the optimiser's LSTM, and whether it only corrects the gradient."""

    units: int = Field(8, ge=1, le=20, description="Size of the optimiser's LSTM")
    layers: int = Field(1, ge=1, le=2, description="Layers of the optimiser's LSTM")
    residual: bool = Field(
        False, description="Add the gradient to the LSTM's output, which the paper does not do"
    )

    def departures(self) -> list[str]:
        return super().departures() + ["the gradient added to its LSTM's output"] * self.residual


class LearnedOptimiser(GradientLearner):
    """Learns the optimiser, an LSTM that turns gradients into steps, and not the initial weights.

    One small LSTM serves every weight, with a separate state for each.
    """

    Options = OptimiserOptions
    options: OptimiserOptions
    bulky = True
    about = About(
        name="lstm-optimiser",
        title="Learned optimiser",
        group="Optimisation",
        paper="Andrychowicz et al. (2016), Learning to Learn by Gradient Descent by Gradient "
        "Descent",
        idea="Leaves the start alone and learns the optimiser: an LSTM turns gradients into steps.",
        rule=r"\phi_{t+1} = \phi_t + g_t, \quad (g_t, h_{t+1}) = "
        r"\mathrm{LSTM}\big(\nabla_\phi L^{\text{support}}(\phi_t), h_t\big)",
        use_when="The starting weights are given, and you will optimise many similar losses.",
        step="one step of the learned optimiser on the support set",
        kinds=("curve",),
        uncertainty=LAPLACE,
        colour="#12A5A0",
        dash="dash",
    )

    def __init__(
        self, family: Family, options: OptimiserOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.network.requires_grad_(False)
        self.kept_per_weight = KEPT_PER_UNIT * options.units * options.layers
        sizes = pairwise([2 + options.residual, *[options.units] * options.layers])
        self.cells = nn.ModuleList(LSTM(inputs, units, generator) for inputs, units in sizes)
        self.readout = nn.Parameter(torch.randn(options.units, generator=generator) / options.units)

    def rule(self, rates: Weights) -> Rule:
        carries: list[Carry | None] = [None] * len(self.cells)

        def lstm(*inputs: Tensor) -> Tensor:
            hidden = torch.stack(inputs).flatten(1).T
            for layer, cell in enumerate(self.cells):
                carries[layer] = carry = cell(hidden, carries[layer])
                hidden = carry.hidden
            return hidden @ self.readout

        def update(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
            steps = shaped(lstm(*magnitude_and_sign(flat(grads))), grads)
            return {name: rates[name] * step for name, step in steps.items()}

        def corrected(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
            units = {name: _typical(grad) for name, grad in grads.items()}
            relative = flat({name: grad / units[name] for name, grad in grads.items()})
            correction = lstm(*magnitude_and_sign(flat(grads)), relative)
            steps = shaped(relative.flatten() + correction, grads)
            return {name: rates[name] * units[name] * step for name, step in steps.items()}

        return corrected if self.options.residual else update

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Average the loss over all steps, so that each has a gradient of its own."""
        judged: Examples = getattr(episodes, self.options.judged_on)
        _, *path = self.adapt(episodes.support, self.options.steps, draws)
        return torch.stack([self.query_loss(predictor, judged) for predictor in path]).mean(0)


def _typical(grad: Tensor) -> Tensor:
    return torch.linalg.vector_norm(grad, dim=(1, 2), keepdim=True) / grad[0].numel() ** 0.5 + TINY
