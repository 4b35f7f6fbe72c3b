"""Task-agnostic meta-learning: MAML with a start that favours no task."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.errors import FewsightError
from engine.learners.base import Predictor
from engine.learners.gradient.maml import MAML
from engine.learners.gradient.options import GradientOptions
from engine.learners.gradient.predictor import GradientPredictor
from engine.networks.conv import ConvSettings
from engine.settings import unset
from engine.tasks.classes import MOST_WAYS
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family


class TAMLOptions(GradientOptions):
    """Adds the form and weight of the penalty, and the number of classes with their own column."""

    form: Literal["inequality", "entropy"] = Field("inequality", description="What is penalised")
    weight: float = Field(0.1, ge=0, le=100, description="Of the penalty; with 0 this is MAML")
    ways: int | None = Field(
        None, ge=2, le=MOST_WAYS, exclude_if=unset, description="Classes with a head of their own"
    )


class TAML(MAML):
    """Is MAML with a penalty, by entropy or inequality, on initial weights that favour some tasks.

    MAML's head here starts all classes alike, which would make both penalties constant. So each
    class has a starting column of its own, as in the paper, which fixes their number. A Conv4 holds
    those columns itself; `ways` adds them to a network that cannot.
    """

    Options = TAMLOptions
    options: TAMLOptions
    about = replace(
        MAML.about,
        name="taml",
        title="TAML",
        paper="Jamal and Qi (2019), Task Agnostic Meta-Learning for Few-Shot Learning",
        idea="MAML with a penalty on a start that is already sure, or better at some tasks.",
        rule=r"\min_\theta \sum_i L_i(\phi_i) + \lambda \big(H_i(\phi_i) - H_i(\theta)\big)"
        r"\quad \text{or} \; + \lambda \, \mathrm{Theil}\big(L_1(\theta), \dots, L_M(\theta)\big)",
        use_when="MAML's start has overfitted some of the training tasks.",
        kinds=("curve", "image"),
        class_order_matters=True,
        colour="#4A7FE8",
        dash="dashdot",
    )

    def __init__(self, family: Family, options: TAMLOptions, generator: torch.Generator) -> None:
        if isinstance(options.network, ConvSettings) and options.ways:
            options = options.changed(network=options.network.changed(ways=options.ways))
        super().__init__(family, options, generator)
        if family.kind == "curve" and (options.ways or options.form == "entropy"):
            raise FewsightError("TAML's ways and its entropy form are for classes, not curves.")
        self.columns = None
        if options.ways and not self.network.ways:
            columns = torch.randn(self.network.width, options.ways, generator=generator)
            self.columns = nn.Parameter(0.01 * columns)

    @classmethod
    def defaults(cls, family: Family) -> dict[str, Any]:
        own = {} if family.kind == "curve" else {"form": "entropy", "ways": 5}
        return super().defaults(family) | own

    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        self.check_ways(support.y.shape[-1])
        start = self.network.start(support)
        if self.columns is not None:
            start["head_weight"] = start["head_weight"] + self.columns[:, : support.y.shape[-1]]
        for weights in self.path(start, support, steps):
            yield GradientPredictor(self, weights, support)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        query, space = episodes.query, self.family.space
        first, *_, last = self.adapt(episodes.support, self.options.steps, draws)
        before, after = first.outputs(query.x), last.outputs(query.x)
        if self.options.form == "entropy":
            penalty = query.average(entropy(after) - entropy(before))
        else:
            penalty = theil(space.loss(before, query))
        return space.loss(after, query) + self.options.weight * penalty


def entropy(logits: Tensor) -> Tensor:
    """Return the entropy, in nats, of the softmax over the last axis."""
    return -(logits.softmax(-1) * logits.log_softmax(-1)).sum(-1)


def theil(losses: Tensor) -> Tensor:
    """Return each task's term of the Theil index. Their mean, the index, is 0 for equal losses."""
    ratios = (losses + 1e-8) / (losses.mean() + 1e-8)
    return ratios * ratios.log()
