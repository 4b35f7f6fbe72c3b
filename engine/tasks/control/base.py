"""An environment is a family whose tasks differ in what they reward."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.errors import FewsightError
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import LARGEST_RANGE, Family, Split


class World(ABC):
    """Holds rollouts in progress, all at one time step. Tensors are [tasks, rollouts, ...]."""

    state: Tensor
    alive: Tensor  # false once a rollout has ended; it then stands still and earns nothing

    @abstractmethod
    def step(self, actions: Tensor) -> Tensor:
        """Move on by one time step, replacing `state` and `alive`, and return the rewards."""


@dataclass(frozen=True, kw_only=True)
class Environment(Family):
    """Is a family of reinforcement learning tasks that differ in their reward.

    Its `parameters` are a task's goal, which an agent can only learn about from rewards.
    """

    kind = "control"

    actions: int
    horizon: int  # time steps in a rollout
    rollouts: int  # rollouts for each update at test time
    test_tasks: int
    at_once: int  # tasks to score together

    @abstractmethod
    def world(self, goals: Tensor, rollouts: int, generator: torch.Generator) -> World:
        """Begin rollouts for `goals` [tasks, parameters], with `generator` the only randomness."""

    def observe(self, states: Tensor) -> Tensor:
        """Return the observations that a policy gets of `states`, scaled to about unit size."""
        return states

    def tilt(self, states: Tensor) -> Tensor:
        """Return how far from level the agent's body is in each state, or 0 if it has none."""
        return torch.zeros_like(states[..., 0])

    def protocols(self) -> dict[str, EpisodeSpec]:
        return {f"{self.rollouts} rollouts": EpisodeSpec.fixed(self.rollouts, self.rollouts)}

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        """Draw goals, with a placeholder for each rollout that the agent will gather itself.

        A shot is a rollout that an update learns from, and a query is one after the last update.
        The placeholders are random numbers, from which the rollouts' generator is seeded.
        """
        if shape.shots[0] != shape.shots[1] or shape.queries[0] != shape.queries[1]:
            raise FewsightError(f"{self.name} takes one number of shots and one of queries.")
        if not shape.shots[0]:
            raise FewsightError(f"{self.name} needs at least one shot: a rollout to learn from.")

        def uniform(*size: int) -> Tensor:
            return torch.rand(tasks, *size, generator=generator, device=generator.device)

        def room(rollouts: int) -> Examples:
            seeds = uniform(rollouts, 1)
            return Examples(seeds, seeds, torch.ones_like(seeds[..., 0], dtype=torch.bool))

        goals = self.goals(uniform(len(self.parameters)))
        return Episodes(room(shape.shots[1]), room(shape.queries[1]), goals)

    def goals(self, shares: Tensor) -> Tensor:
        """Map `shares` from 0 to 1 to the goals that far through the parameters' ranges."""
        low, high = self._ends(shares)
        return low + shares * (high - low)

    def check_goal(self, goal: np.ndarray) -> None:
        """Raise an error if a user's goal is invalid. It may lie outside the training ranges."""
        if goal.shape != (len(self.parameters),):
            names = ", ".join(parameter.name for parameter in self.parameters)
            raise FewsightError(f"A goal of {self.name} has one number for each of: {names}.")
        if not (abs(goal) <= LARGEST_RANGE).all():
            raise FewsightError(f"A goal's numbers must be within ±{LARGEST_RANGE:g}.")

    def hint(self, goals: Tensor) -> Tensor:
        """Scale goals so that their ranges span -1 to 1, as input for a task-conditioned policy."""
        low, high = self._ends(goals)
        return 2 * (goals - low) / (high - low) - 1

    def _ends(self, like: Tensor) -> Tensor:
        return like.new_tensor([(p.low, p.high) for p in self.parameters]).T
