"""Relation networks."""

import torch
from torch import Tensor
from torch.nn.functional import silu

from engine.learners.base import About
from engine.learners.metric.base import Comparison, MetricLearner, MetricOptions, prototypes
from engine.networks.mlp import linear, perceptron
from engine.tasks.episode import Examples
from engine.tasks.family import Family

HIDDEN = 32


class RelationNetwork(MetricLearner):
    """A small network scores each pair of query and class, as a correction to their cosine.

    It is trained by cross-entropy, not the paper's squared error, so that it gives probabilities.
    """

    about = About(
        name="relation",
        title="Relation network",
        group="Metric",
        paper="Sung et al. (2018), Learning to Compare: Relation Network for Few-Shot Learning",
        idea="Learns the comparison itself: a network scores how well a query fits each class.",
        rule=r"p(y = c \mid x) \propto \exp\big(\tau \cos(f(x), p_c) + g(f(x), p_c)\big)",
        use_when="No fixed distance captures what makes two examples alike.",
        step=None,
        kinds=("plane", "image"),
        colour="#8860E0",
        dash="dashdot",
    )

    def __init__(self, family: Family, options: MetricOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        # The first layer in three parts, so that no embedding is repeated for each pair.
        self.from_query = linear(self.width, HIDDEN, generator)
        self.from_class = linear(self.width, HIDDEN, generator)
        self.from_cosine = linear(1, HIDDEN, generator)
        self.relation = perceptron([HIDDEN, HIDDEN, 1], generator)

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        centres = prototypes(support)
        classes = self.from_class(centres)[:, None]

        def logits(queries: Tensor) -> Tensor:
            cosine = queries @ centres.mT
            pair = self.from_query(queries)[:, :, None] + classes
            hidden = silu(pair + self.from_cosine(cosine[..., None]))
            return self.sharpness * cosine + self.relation(hidden)[..., 0]

        return logits
