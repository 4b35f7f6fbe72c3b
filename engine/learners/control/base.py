"""An agent adapts to a hidden goal by acting, and yields one set of rollouts for each update."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor

from engine.errors import FewsightError
from engine.learners.base import MetaLearner
from engine.rl.rollouts import Rollouts
from engine.settings import Settings
from engine.tasks.control.base import Environment
from engine.tasks.episode import Episodes, EpisodeSpec
from engine.tasks.family import stream


class PPOOptions(Settings):
    """Holds the settings of PPO, the outer loop of every trained agent."""

    epochs: int = Field(3, ge=1, le=50, description="Passes over each batch of rollouts")
    minibatches: int = Field(4, ge=1, le=256, description="Adam steps in a pass")
    discount: float = Field(0.99, gt=0, le=1, description="Of later rewards")
    gae_lambda: float = Field(0.9, ge=0, le=1, description="The λ of generalised advantages")


class RolloutBatch(NamedTuple):
    """Holds rollouts with the advantages and log-probabilities that PPO needs."""

    rollouts: Rollouts
    advantages: Tensor  # [tasks, rollouts, time]
    log_probs: Tensor  # of the actions, under the policy that took them


class Agent(MetaLearner):
    """Is a meta-learner that gathers its own data by acting in an environment.

    Training alternates: `gather` collects rollouts, then PPO minimises `surrogate` on them.
    """

    family: Environment
    default_steps = 0

    @abstractmethod
    def practise(
        self, goals: Tensor, rollouts: int, steps: int, generator: torch.Generator
    ) -> Iterator[Rollouts]:
        """Lazily yield the rollouts before adapting and, if it takes updates, after each one."""

    @classmethod
    def training_rollouts(cls, shape: EpisodeSpec) -> int:
        """Return how many rollouts `gather` makes in each task."""
        return shape.queries[1]

    def gather(self, episodes: Episodes) -> list[RolloutBatch]:
        """Collect rollouts in training tasks. Training maximises the return of the last batch."""
        raise FewsightError(f"{self.about.title} has nothing to train.")

    def surrogate(self, goals: Tensor, batches: list[RolloutBatch]) -> Tensor:
        """Return each task's surrogate loss on the batches, for PPO to minimise: [tasks]."""
        raise FewsightError(f"{self.about.title} has nothing to train.")

    def attempts(self, episodes: Episodes, steps: int | None = None) -> Iterator[Rollouts]:
        """Run `practise` on seeded episodes, which give every agent the same random numbers."""
        steps = self.default_steps if steps is None else steps
        return self.practise(
            episodes.task, episodes.support.x.shape[1], steps, rollout_generator(episodes)
        )

    def validation_loss(self, episodes: Episodes) -> Tensor:
        *_, last = self.attempts(episodes)
        return -last.returns()

    def rehearse(self, episodes: Episodes) -> None:
        list(self.attempts(episodes))

    def forward(self, goals: Tensor, batches: list[RolloutBatch]) -> Tensor:
        """Return `surrogate`, so that calling the module computes the training loss."""
        return self.surrogate(goals, batches)


def rollout_generator(episodes: Episodes, *purpose: object) -> torch.Generator:
    """Return the generator for a batch's rollouts, seeded by its episodes and `purpose`.

    It draws on the CPU, whatever the device.
    """
    return stream("rollouts", episodes.support.x[:8, 0, 0].tolist(), *purpose)
