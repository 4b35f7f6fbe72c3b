"""Bernoulli bandits: each arm pays 1 or 0, with a hidden probability of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from engine.errors import FewsightError
from engine.tasks.control.base import Environment, World
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import Parameter

ARMS = 5


class Pulls(World):
    """Simulates pulls of a bandit. An action is a one-hot arm, and the state is empty."""

    def __init__(self, odds: Tensor, rollouts: int, generator: torch.Generator) -> None:
        self.odds, self.generator = odds[:, None], generator
        self.state = odds.new_zeros(len(odds), rollouts, 0)
        self.alive = odds.new_ones(len(odds), rollouts, dtype=torch.bool)

    def step(self, actions: Tensor) -> Tensor:
        draws = torch.rand(self.alive.shape, generator=self.generator).to(actions)
        return (draws < (actions * self.odds).sum(-1)).to(actions)


@dataclass(frozen=True, kw_only=True)
class Bandit(Environment):
    """Is a family of Bernoulli bandits, whose goals are the arms' probabilities of paying."""

    def world(self, goals: Tensor, rollouts: int, generator: torch.Generator) -> Pulls:
        return Pulls(goals, rollouts, generator)

    def protocols(self) -> dict[str, EpisodeSpec]:
        return {f"{self.actions} arms, {self.horizon} pulls": EpisodeSpec.fixed(1, 1)}

    def with_ranges(self, ranges: dict[str, tuple[float, float]]) -> Self:
        _check_odds(np.array(list(ranges.values())))
        return super().with_ranges(ranges)

    def check_goal(self, goal: np.ndarray) -> None:
        super().check_goal(goal)
        _check_odds(goal)

    def regret(self, odds: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return the cumulative expected regret after each of the pulls [..., time, arms]."""
        return (actions @ (odds.max() - odds)).cumsum(-1)


def _check_odds(odds: np.ndarray) -> None:
    if ((odds < 0) | (odds > 1)).any():
        raise FewsightError("An arm's odds must be from 0 to 1.")


def _bandit(name: str, title: str, pulls: int) -> Bandit:
    return Bandit(
        name=name,
        title=title,
        description=f"{ARMS} arms each pay out with hidden odds. Win the most in {pulls} pulls.",
        parameters=tuple(Parameter(f"arm{n}", f"Arm {n}", 0, 1) for n in range(1, ARMS + 1)),
        input_shape=(0,),
        actions=ARMS,
        horizon=pulls,
        rollouts=1,
        test_tasks=100_000,
        at_once=1000,
    )


BANDIT = _bandit("bandit", "Short bandit", 10)
LONG_BANDIT = _bandit("bandit-long", "Long bandit", 100)
