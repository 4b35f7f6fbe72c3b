"""A point that has to find a goal on the plane (Finn, Abbeel and Levine, 2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.tasks.control.base import Environment, World
from engine.tasks.family import Parameter

STRIDE = 0.1  # the longest step along each axis
REACH = 0.01  # a rollout ends this near to the goal


class Walk(World):
    """Simulates points that walk from the origin. The reward is minus the distance to the goal."""

    def __init__(self, goals: Tensor, rollouts: int) -> None:
        self.goals = goals[:, None]
        self.state = goals.new_zeros(len(goals), rollouts, 2)
        self.alive = goals.new_ones(len(goals), rollouts, dtype=torch.bool)

    def step(self, actions: Tensor) -> Tensor:
        self.state = self.state.addcmul(actions.clamp(-1, 1), self.alive[..., None], value=STRIDE)
        distance = torch.linalg.vector_norm(self.state - self.goals, dim=-1)
        rewards = -distance * self.alive
        self.alive = distance >= REACH
        return rewards


@dataclass(frozen=True, kw_only=True)
class Navigation(Environment):
    """Is a family of tasks in which a point must reach a hidden goal on the plane."""

    def world(self, goals: Tensor, rollouts: int, generator: torch.Generator) -> Walk:
        return Walk(goals, rollouts)

    def observe(self, states: Tensor) -> Tensor:
        return 3 * states


NAVIGATION = Navigation(
    name="navigation",
    title="2-D navigation",
    description="Walk from the centre to a hidden goal. Each step costs the distance still to go.",
    parameters=(Parameter("x", "Goal x", -0.5, 0.5), Parameter("y", "Goal y", -0.5, 0.5)),
    input_shape=(2,),
    actions=2,
    horizon=100,
    rollouts=40,
    test_tasks=2000,
    at_once=30,
)
