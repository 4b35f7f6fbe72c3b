"""The sampled meta-gradient's expectation is the exact one, where every rollout can be listed."""

from itertools import product

import numpy as np
import pytest
import torch

from engine.learners.control.base import RolloutBatch
from engine.recipes.schema import Recipe
from engine.rl.advantages import to_go
from engine.rl.objectives import proximal, reinforce
from engine.rl.rollouts import Rollouts
from engine.tasks.family import stream

RATE = 0.7


class Maze:
    """Two actions, and the state is all the actions so far. Each action there has its reward."""

    def __init__(self, horizon):
        self.actions = torch.tensor(list(product((0, 1), repeat=horizon)))
        self.states = torch.ones_like(self.actions)
        for time in range(1, horizon):
            self.states[:, time] = 2 * self.states[:, time - 1] + self.actions[:, time - 1]
        self.start, payoffs = torch.randn(2, 2**horizon, 2, generator=stream(horizon)).double()
        self.rewards = payoffs[self.states, self.actions]

    def log_probs(self, logits):
        return logits.log_softmax(1)[self.states, self.actions]

    def expected_return(self, logits):
        return self.log_probs(logits).sum(1).exp() @ self.rewards.sum(1)

    def sampled(self, logits):
        """Every rollout, with its advantages weighted by how often it would be sampled."""
        log_probs = self.log_probs(logits)
        chances = log_probs.detach().sum(1, keepdim=True).exp()
        baseline = 0.3 * self.states  # any function of the state must make no difference
        return (log_probs - log_probs.detach())[None], chances * (to_go(self.rewards, 1) - baseline)

    def meta_gradient(self, inner, outer):
        logits = self.start.clone().requires_grad_()
        [slope] = torch.autograd.grad(inner(logits), logits, create_graph=True)
        return torch.autograd.grad(outer(logits + RATE * slope), logits)[0]

    def miss(self, inner):
        exact = self.meta_gradient(self.expected_return, self.expected_return)
        found = self.meta_gradient(
            lambda logits: inner(*self.sampled(logits)).sum(),
            lambda logits: proximal(*self.sampled(logits)).sum(),
        )
        return float((found - exact).norm() / exact.norm())


@pytest.mark.parametrize("horizon", [1, 2, 4])
def test_with_full_hindsight_it_is_exact(horizon):
    assert Maze(horizon).miss(lambda log_ratio, gains: reinforce(log_ratio, gains, 1)) < 1e-12


@pytest.mark.parametrize("horizon", [1, 4])
def test_treating_the_first_rollouts_as_given_is_wrong(horizon):
    assert Maze(horizon).miss(lambda log_ratio, gains: log_ratio * gains) > 0.03


def test_less_hindsight_only_loses_how_actions_led_to_later_states():
    assert Maze(1).miss(lambda log_ratio, gains: reinforce(log_ratio, gains, 0)) < 1e-12
    misses = [Maze(4).miss(lambda d, g, h=h: reinforce(d, g, h)) for h in (0, 0.5, 0.9)]
    assert misses[0] > misses[1] > misses[2] > 0


def test_the_agents_own_loss_has_the_exact_meta_gradient():
    """On a smooth two-step walk, with its Gaussian noise listed by quadrature."""
    options = {
        "network": {"hidden": [4], "context": 1},
        "dice_lambda": 1,
        "kl_coefficient": 0,
        "rate": RATE,
    }
    agent = Recipe(family="navigation", learner="maml", options=options).build().double()
    goals = torch.tensor([[0.4, -0.2]]).double()
    nodes, shares = np.polynomial.hermite_e.hermegauss(8)
    noise = torch.tensor(list(product(nodes, repeat=4))).view(1, -1, 2, 2)
    chances = torch.tensor(list(product(shares / shares.sum(), repeat=4))).prod(1)

    def walk(weights):
        states, actions = [torch.zeros_like(noise[:, :, 0])], []
        for time in range(2):
            mean = agent.network(weights, agent.family.observe(states[-1]))
            actions.append(mean + weights["noise"].exp() * noise[:, :, time])
            states.append(states[-1] + 0.2 * actions[-1])
        states = torch.stack(states, 2)
        rewards = -(states[:, :, 1:] - goals).square().sum(-1)
        return Rollouts(states, torch.stack(actions, 2), rewards, torch.ones_like(rewards) > 0)

    def expected_return(weights):
        return walk(weights).rewards.sum(2)[0] @ chances

    @torch.no_grad()
    def batch(weights):
        rollouts = walk(weights)
        gains = chances[:, None] * to_go(rollouts.rewards, 1)
        return RolloutBatch(rollouts, gains, agent.log_probs(weights, rollouts))

    def flat_gradient(value):
        return torch.cat([g.flatten() for g in torch.autograd.grad(value, [*agent.parameters()])])

    start = agent.start(goals)
    grads = torch.autograd.grad(expected_return(start), [*start.values()], create_graph=True)
    adapted = agent.moved(start, dict(zip(start, grads, strict=True)), 0)
    found = flat_gradient(-agent.surrogate(goals, [batch(start), batch(adapted)]).sum())
    exact = flat_gradient(expected_return(adapted))
    assert (found - exact).norm() < 1e-4 * exact.norm()
