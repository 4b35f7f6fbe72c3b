"""Learning to optimise: the optimiser as a policy, trained by reinforcement."""

from collections import deque

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize, pad, softplus

from engine.learners.base import About
from engine.learners.gradient.base import GradientLearner
from engine.learners.gradient.descent import TINY, Rule
from engine.learners.gradient.laplace import LAPLACE
from engine.learners.gradient.optimiser import JudgedOptions
from engine.networks.base import Weights
from engine.networks.mlp import linear
from engine.tasks.episode import Episodes, tree_map
from engine.tasks.family import Family

HIDDEN = 50
DIVERGED = 1000.0  # caps an attempt's cost, so that one that diverges still gives a usable gradient


class PolicyOptions(JudgedOptions):
    """Adds the length of the policy's history and the size of its exploration noise."""

    history: int = Field(3, ge=2, le=25, description="Recent gradients that the policy sees")
    exploration: float = Field(0.2, gt=0, le=2, description="Spread of the actions in training")


class PolicyOptimiser(GradientLearner):
    """Learns the optimiser as a policy, by REINFORCE.

    Its state describes the recent gradients and changes of the loss, and its action is the step:
    for each layer, a weighted sum of that layer's recent gradients. Training tries noisy steps and
    reinforces those that lowered the loss, so nothing is differentiated through a step.
    """

    Options = PolicyOptions
    options: PolicyOptions
    about = About(
        name="policy-optimiser",
        title="Learning to optimise",
        group="Optimisation",
        paper="Li and Malik (2017), Learning to Optimize",
        idea="Treats the optimiser as an agent: its action is a step, and its cost is the loss.",
        rule=r"\phi_{t+1} = \phi_t + \pi\big(\nabla L_t, \dots, \nabla L_{t-H+1};\;"
        r"L_t - L_{t-1}, \dots\big)",
        use_when="You want a learned optimiser, but cannot differentiate through its steps.",
        step="one action of the learned policy on the support set",
        kinds=("curve",),
        uncertainty=LAPLACE,
        colour="#7C9A3C",
        dash="dot",
    )
    training_draws = 8  # attempts at each task, which are each other's baseline
    prediction_draws = 0

    def __init__(self, family: Family, options: PolicyOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.network.requires_grad_(False)
        self.log_rates.requires_grad_(False)
        layers, history = len(self.network.initial), options.history
        self.draw_size = options.steps * layers * history
        self.hidden = linear(2 * history * layers + history, HIDDEN, generator)
        # At zero, the policy is gradient descent with the step sizes that it was given.
        self.actions = linear(HIDDEN, layers * history, generator)
        for parameter in self.actions.parameters():
            nn.init.zeros_(parameter)

    def policy(self, state: Tensor) -> Tensor:
        """Return the mean action: for each layer, a weight for each of its recent gradients."""
        actions = self.actions(softplus(self.hidden(state)) - 0.7) / 4
        return actions.unflatten(-1, (-1, self.options.history))

    def rule(
        self, rates: Weights, noise: Tensor | None = None, states: list[Tensor] | None = None
    ) -> Rule:
        """Return the update rule that follows the policy.

        Given `noise` [tasks, steps, layers, history] and a list `states`, the rule explores by
        adding the noise to its actions, and appends each state that it visits to the list.
        """
        history = self.options.history
        seen: deque[tuple[Tensor, Weights]] = deque(maxlen=history)

        def update(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
            seen.appendleft((loss, grads))
            recent = [torch.stack([past[n].flatten(1) for _, past in seen], 1) for n in grads]
            state = _state(torch.stack([past for past, _ in seen], 1), recent, history)
            actions = self.policy(state)
            if noise is not None and states is not None:
                actions = actions + self.options.exploration * noise[:, len(states)]
                states.append(state)
            # The newest gradient's weight is a logarithm, so that it spans orders of magnitude.
            newest, older = actions[..., :1].clamp_max(5).exp(), actions[..., 1 : len(seen)]
            mixes = (newest * pad(older / 2, (1, 0), value=1)).split(1, 1)
            return {
                name: rates[name] * (mix @ past).view_as(grads[name])
                for name, mix, past in zip(grads, mixes, recent, strict=True)
            }

        return update

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the attempts' mean cost, with REINFORCE's estimate of its gradient."""
        tasks, attempts = draws.shape[:2]
        support, query = tree_map(lambda t: t.repeat_interleave(attempts, 0), episodes[:2])
        noise = draws.reshape(tasks * attempts, self.options.steps, -1, self.options.history)
        states: list[Tensor] = []
        with torch.no_grad():
            rule, start = self.rule(self.rates(), noise, states), self.network.start(support)
            path = list(self.descent(self.objective(support), start, rule, self.options.steps))
            if self.options.judged_on == "support":
                costs = torch.stack([self.objective(support)(weights) for weights in path]).mean(0)
            else:
                costs = self.objective(query)(path[-1])
            costs = costs.nan_to_num(DIVERGED).clamp_max(DIVERGED).view(tasks, attempts)
        # Square roots keep the few tasks that go badly from drowning out the rest.
        regrets = costs.sqrt() - costs.sqrt().mean(1, keepdim=True)
        scores = (self.policy(torch.stack(states, 1)) * noise).sum((1, 2, 3)).view_as(costs)
        surrogate = (regrets * scores).mean(1) / self.options.exploration
        return costs.mean(1) + surrogate - surrogate.detach()


def _state(losses: Tensor, recent: list[Tensor], history: int) -> Tensor:
    """Return the policy's input, from the recent losses and gradients.

    It has the loss and its changes, and each gradient's norm and cosine with the newest.
    """
    logs = (losses + TINY).log()
    parts = [torch.cat([logs[:, :1] / 4, logs[:, 1:] - logs[:, :1]], 1)]
    for grads in recent:
        directions = normalize(grads, dim=2)
        sizes = (grads.norm(dim=2) + TINY).log() - logs / 2
        parts += [sizes / 2, (directions[:, :1] @ directions.mT)[:, 0]]
    return (
        pad(torch.stack(parts, 1), (0, history - losses.shape[1]))
        .flatten(1)
        .nan_to_num()
        .clamp(-4, 4)
    )
