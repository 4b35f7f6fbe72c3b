"""Agents whose policy is a network's output plus Gaussian noise."""

import math

import torch
from pydantic import Field
from torch import Tensor

from engine.learners.control.base import Agent, PPOOptions, RolloutBatch, rollout_generator
from engine.networks.base import Weights
from engine.networks.mlp import MLP, MLPSettings
from engine.rl.advantages import advantages, state_features
from engine.rl.objectives import proximal
from engine.rl.rollouts import Rollouts, roll_out
from engine.settings import unset
from engine.tasks.control.bandit import Bandit
from engine.tasks.control.base import Environment
from engine.tasks.episode import Episodes
from engine.tasks.family import Family

# Bounds on the action noise. With more, all actions are clipped; with less, gradient steps explode.
LOG_NOISE = (math.log(0.01), math.log(3))


class GaussianOptions(PPOOptions):
    """Holds the settings of a Gaussian policy and of its training."""

    network: MLPSettings = MLPSettings(hidden=(48, 48), context=2, output_gain=0.3)
    noise: float = Field(0.6, ge=0.02, le=2, description="Of actions, when training begins")
    tilt_cost: float | None = Field(
        None, gt=0, exclude_if=unset, description="Training alone charges this for a body's lean"
    )


class GaussianAgent(Agent):
    """Trains a Gaussian policy by plain PPO on all tasks together, at the weights from `start`."""

    Options = GaussianOptions

    def __init__(
        self, family: Environment, options: GaussianOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.network = MLP(options.network, family.input_shape[0], family.actions, generator)
        self.network.initial["noise"] = torch.full((1, family.actions), math.log(options.noise))

    @classmethod
    def supports(cls, family: Family) -> bool:
        return isinstance(family, Environment) and not isinstance(family, Bandit)

    def start(self, goals: Tensor) -> Weights:
        """Return the weights before adapting, a view for each task. Only an oracle reads goals."""
        return {name: w.expand(len(goals), -1, -1) for name, w in self.network.initial.items()}

    def act(
        self, weights: Weights, goals: Tensor, rollouts: int, generator: torch.Generator
    ) -> Rollouts:
        """Sample `rollouts` rollouts in each task, from the policy with that task's weights."""
        family = self.family
        world = family.world(goals, rollouts, generator)
        size = (family.horizon, len(goals), rollouts, family.actions)
        spread = _log_noise(weights).detach().exp()
        noise = spread * torch.randn(size, generator=generator).to(goals)

        def actions(time: int, states: Tensor, rewards: Tensor) -> Tensor:
            return self.network.forward(weights, family.observe(states)) + noise[time]

        return roll_out(world, family.horizon, actions)

    def log_probs(self, weights: Weights, rollouts: Rollouts) -> Tensor:
        """Return each action's log-probability, up to a constant: [tasks, rollouts, time]."""
        seen, log_noise = self.family.observe(rollouts.states[:, :, :-1]), _log_noise(weights)
        misses = rollouts.actions.flatten(1, 2) - self.network(weights, seen.flatten(1, 2))
        # Over so short an axis, a matrix product is much faster than `sum`.
        spread = misses.square() @ (-2 * log_noise).exp().mT
        return (-spread / 2 - log_noise.sum(-1, keepdim=True)).view_as(rollouts.rewards)

    def advantages(self, rollouts: Rollouts, discount: float | None = None) -> Tensor:
        """Return generalised advantages, with a linear baseline fitted to each task."""
        features = state_features(self.family.observe(rollouts.states[:, :, :-1]))
        discount, gae_lambda = discount or self.options.discount, self.options.gae_lambda
        return advantages(rollouts.rewards, rollouts.alive, features, discount, gae_lambda)

    def charged(self, rollouts: Rollouts) -> Rollouts:
        """Return the rollouts with the penalty for the body's tilt subtracted from the rewards.

        Only the outer loop uses it: inner updates and scores see the plain rewards.
        """
        tilts = self.family.tilt(rollouts.states[:, :, 1:]) * rollouts.alive
        return rollouts._replace(rewards=rollouts.rewards - (self.options.tilt_cost or 0) * tilts)

    @torch.no_grad()
    def batch(self, weights: Weights, rollouts: Rollouts) -> RolloutBatch:
        """Make a PPO batch of rollouts sampled at `weights`, with the tilt penalty applied."""
        gains = self.advantages(self.charged(rollouts))
        return RolloutBatch(rollouts, gains, self.log_probs(weights, rollouts))

    def gather(self, episodes: Episodes) -> list[RolloutBatch]:
        weights, rollouts = self.start(episodes.task), episodes.query.x.shape[1]
        return [
            self.batch(
                weights, self.act(weights, episodes.task, rollouts, rollout_generator(episodes))
            )
        ]

    def surrogate(self, goals: Tensor, batches: list[RolloutBatch]) -> Tensor:
        [(rollouts, gains, sampled)] = batches
        return -proximal(self.log_probs(self.start(goals), rollouts) - sampled, gains)


def _log_noise(weights: Weights) -> Tensor:
    return weights["noise"].clamp(*LOG_NOISE)
