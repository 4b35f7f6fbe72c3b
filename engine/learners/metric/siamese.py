"""Siamese networks."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from engine.learners.base import About
from engine.learners.metric.base import Comparison, MetricLearner, MetricOptions, by_class
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family


class SiameseNetwork(MetricLearner):
    """Learns whether two examples share a class, and gives a query the label of its best match.

    Its loss is on pairs, not on the classification of an episode.
    """

    about = About(
        name="siamese",
        title="Siamese network",
        group="Metric",
        paper="Koch, Zemel and Salakhutdinov (2015), Siamese Neural Networks for One-shot Image "
        "Recognition",
        idea="Learns whether two examples share a class, then picks the query's best match.",
        rule=r"p(\text{same} \mid x, x') = \sigma\Big(b - \sum_j \alpha_j"
        r"\,\lvert f_j(x) - f_j(x') \rvert\Big)",
        use_when="The question is whether two things match, or you have pairs but no episodes.",
        step=None,
        kinds=("plane", "image"),
        colour="#586840",
        dash="dashdot",
    )

    def __init__(self, family: Family, options: MetricOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.log_importance = nn.Parameter(torch.zeros(self.width))
        self.threshold = nn.Parameter(torch.tensor(0.85))

    def same(self, first: Tensor, second: Tensor) -> Tensor:
        """Return the log-odds that two embeddings share a class, for every pair of them."""
        importance = self.log_importance.exp() / math.sqrt(self.width)
        distances = torch.cdist(first * importance, second * importance, p=1)
        return self.logit_scale * (self.threshold - distances)

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        return lambda queries: by_class(self.same(queries, support.x), support).amax(-1)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the binary cross-entropy over query-support pairs.

        Matching and non-matching pairs have equal total weight.
        """
        support, query = episodes.support, episodes.query
        odds = self.same(self.embed(query.x), self.embed(support.x))
        real = query.mask[:, :, None] & support.mask[:, None]
        matching = query.y @ support.y.mT > 0

        def mean(losses: Tensor, pairs: Tensor) -> Tensor:
            return (losses * pairs).sum((1, 2)) / pairs.sum((1, 2)).clamp_min(1)

        return mean(softplus(-odds), real & matching) + mean(softplus(odds), real & ~matching)
