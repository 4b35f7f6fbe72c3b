"""CAVIA: fast context adaptation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch

from engine.errors import FewsightError
from engine.learners.gradient.maml import MAML
from engine.learners.gradient.options import EXTRA_INPUTS, GradientOptions
from engine.networks.base import Weights
from engine.networks.mlp import MLPSettings
from engine.tasks.episode import Examples
from engine.tasks.family import Family


class CAVIA(MAML):
    """Adapts only a few extra inputs, the context parameters, which always start from zero.

    Every task shares all of the network's weights.
    """

    about = replace(
        MAML.about,
        name="cavia",
        title="CAVIA",
        paper="Zintgraf, Shiarlis, Kurin, Hofmann and Whiteson (2019), Fast Context Adaptation "
        "via Meta-Learning",
        idea="Leaves the network alone, and adapts a few extra inputs that describe the task.",
        rule=r"\min_\theta \sum_i L_i^{\text{query}}"
        r"\big(\theta,\; c - \alpha \nabla_c L_i^{\text{support}}(\theta, c)\big), \quad c = 0",
        use_when="A few numbers describe a task, and you want to read them off.",
        step="one gradient step on the extra inputs",
        kinds=("curve",),
        colour="#B04858",
        dash="dashdot",
    )

    def __init__(
        self, family: Family, options: GradientOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        if "context" not in self.network.initial:
            raise FewsightError("CAVIA adapts extra inputs, so network.context must be 1 or more.")
        self.network.initial["context"].requires_grad_(False)

    @classmethod
    def defaults(cls, family: Family) -> dict[str, Any]:
        return {"network": MLPSettings(context=5), "step_size": 0.03}

    @property
    def departures(self) -> list[str]:
        return [name for name in super().departures if name != EXTRA_INPUTS]

    def adapting(self, weights: Weights) -> Weights:
        return {"context": weights["context"]}

    def path(self, start: Weights, support: Examples, steps: int) -> Iterator[Weights]:
        yield start
        objective, rule = self.objective(support), self.rule(self.rates())
        contexts = self.descent(
            lambda own: objective(start | own), self.adapting(start), rule, steps
        )
        yield from (start | context for context in contexts)
