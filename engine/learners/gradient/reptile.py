"""Reptile: first-order meta-learning that moves the initial weights towards adapted ones."""

from collections import deque
from dataclasses import replace

import torch
from torch import Tensor

from engine.learners.gradient.finetune import SearchedSteps
from engine.learners.gradient.maml import MAML
from engine.tasks.episode import Episodes


class Reptile(SearchedSteps):
    """Trains on each task for a few steps, then moves the initial weights towards the result.

    It needs no split into support and queries, and no derivative of the inner loop.
    """

    about = replace(
        MAML.about,
        name="reptile",
        title="Reptile",
        paper="Nichol, Achiam and Schulman (2018), On First-Order Meta-Learning Algorithms",
        idea="Trains on one task for a few steps, then moves the start towards the result.",
        rule=r"\theta \leftarrow \theta + \beta \, \tfrac{1}{n} \sum_i (\phi_i - \theta)",
        use_when="You want the simplest meta-learner to add to an existing training loop.",
        colour="#885068",
        dash="longdash",
    )

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return half the squared distance that the weights move, whose gradient is θ − φ."""
        pooled = episodes.support.joined(episodes.query)
        start = self.network.start(pooled)
        with torch.no_grad():
            end = deque(self.path(start, pooled, self.options.steps), maxlen=1)[0]
        travelled = [(start[name] - end[name]).square().flatten(1).sum(1) for name in start]
        return 0.5 * torch.stack(travelled).sum(0)
