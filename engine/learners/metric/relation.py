"""Relation networks."""

import math

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import silu

from engine.learners.base import About
from engine.learners.metric.base import Comparison, MetricOptions, prototypes
from engine.learners.metric.closeness import ClosenessLearner
from engine.networks.mlp import linear, perceptron
from engine.settings import unset
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family

NARROW = 32  # the width of the relation module's second layer


class RelationOptions(MetricOptions):
    """Holds the relation module's width, and whether it only corrects a cosine."""

    hidden: int = Field(128, ge=2, le=1024, description="Width of the module's first layer")
    residual: bool = Field(
        False, exclude_if=unset, description="Only correct the cosine, and train by cross-entropy"
    )


class RelationNetwork(ClosenessLearner):
    """Learns the comparison itself: a relation module scores each pair of query and class.

    The score is regressed on 1 for a match and 0 otherwise. With `residual`, the module only
    corrects the cosine, and is trained by cross-entropy.
    """

    Options = RelationOptions
    options: RelationOptions
    about = About(
        name="relation",
        title="Relation network",
        group="Metric",
        paper="Sung et al. (2018), Learning to Compare: Relation Network for Few-Shot Learning",
        idea="Learns the comparison itself: a network scores how well a query fits each class.",
        rule=r"r_c = \sigma\big(g(f(x), p_c)\big), \quad \hat y = \arg\max_c r_c,"
        r"\quad L = \sum_c \big(r_c - [y = c]\big)^2",
        use_when="No fixed distance captures what makes two examples alike.",
        step=None,
        kinds=("plane", "image"),
        colour="#8860E0",
        dash="dashdot",
    )

    def __init__(
        self, family: Family, options: RelationOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        # The first layer is split by input, so that no embedding is repeated for each pair.
        self.from_query = linear(self.width, options.hidden, generator)
        self.from_class = linear(self.width, options.hidden, generator)
        if options.residual:
            self.from_cosine = linear(1, options.hidden, generator)
        else:  # starting as a function of query minus prototype avoids a long plateau in training
            self.from_class.weight.data.copy_(-self.from_query.weight.data)
        self.relation = perceptron([options.hidden, NARROW, 1], generator)
        # Start with low scores: most pairs differ, and a rush towards 0 would kill the gradient.
        if not options.residual:
            self.relation.get_parameter("2.bias").data.fill_(-3)
            self.relation.get_parameter("2.weight").data.mul_(0.1)

    @property
    def departures(self) -> list[str]:
        return ["a cosine, which its module only corrects"] * self.options.residual

    def closeness(self, support: Examples) -> Comparison:
        """Return the function that gives the relation scores, before their sigmoid."""
        centres = prototypes(support)
        size = 1 if self.options.residual else math.sqrt(self.width)
        classes = self.from_class(size * centres)[:, None]

        def scores(queries: Tensor) -> Tensor:
            pairs = self.from_query(size * queries)[:, :, None] + classes
            if not self.options.residual:
                return self.relation(silu(pairs))[..., 0].to(support.y.dtype)
            cosine = queries @ centres.mT
            correction = self.relation(silu(pairs + self.from_cosine(cosine[..., None])))
            return cosine + correction[..., 0] / self.logit_scale

        return scores

    def tune(self, validation: Episodes) -> None:
        if not self.options.residual:  # else cross-entropy has trained the scale, with the module
            super().tune(validation)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        if self.options.residual:
            return super().loss(episodes, draws)
        support, query = self.embedded(episodes.support), self.embedded(episodes.query)
        relations = self.closeness(support)(query.x).sigmoid()
        offered = support.members().amax(1, keepdim=True)
        return query.average(((relations - query.y).square() * offered).sum(-1))
