"""Learners that only rank the classes, and have their confidence fitted afterwards."""

from abc import abstractmethod

import torch
from torch import Tensor

from engine.learners.metric.base import Comparison, MetricLearner
from engine.tasks.episode import Episodes, Examples, in_chunks
from engine.tasks.spaces import ABSENT


class ClosenessLearner(MetricLearner):
    """Scores each class by a closeness, and fits the logit scale afterwards on validation tasks.

    The logits are the closeness times that scale, which sets the confidence and changes no label.
    """

    @abstractmethod
    def closeness(self, support: Examples) -> Comparison:
        """Return the function that scores embedded queries against each class of embedded examples.

        Its scores are [tasks, queries, ways], and a higher one means closer.
        """

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        closeness = self.closeness(support)
        # However far a class is, it must stay above those that the episode does not offer.
        return lambda queries: (self.logit_scale * closeness(queries)).clamp_min(ABSENT / 2)

    def tune(self, validation: Episodes) -> None:
        """Set the logit scale to the value on a grid that gives the lowest validation loss."""
        candidates = torch.linspace(-7, 7, 57).to(self.log_logit_scale)
        losses = torch.zeros_like(candidates)
        for support, query, _ in in_chunks(validation):
            closeness = self.closeness(self.embedded(support))(self.embed(query.x))
            for index, candidate in enumerate(candidates):
                logits = self.family.space.restrict(candidate.exp() * closeness, support)
                losses[index] += self.family.space.loss(logits, query).sum()
        self.log_logit_scale.copy_(candidates[losses.argmin()])
