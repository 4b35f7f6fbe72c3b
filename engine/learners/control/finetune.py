"""Adapting a policy by REINFORCE, from a pretrained start or a random one."""

import math
from collections.abc import Iterator
from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.learners.control.base import rollout_generator
from engine.learners.control.gaussian import GaussianAgent, GaussianOptions
from engine.learners.gradient.descent import gradients
from engine.learners.gradient.finetune import FineTune, Scratch
from engine.networks.base import Weights
from engine.rl.objectives import reinforce
from engine.rl.rollouts import Rollouts
from engine.settings import unset
from engine.tasks.control.base import Environment
from engine.tasks.episode import Episodes

UPDATES = 3  # this many updates have their own step sizes; later ones reuse the last
STEP = "one policy-gradient update, from fresh rollouts"
WIDE_SEARCH: tuple[float, ...] = (1 / 27, 1 / 9, 1 / 3, 1, 3, 9, 27)
FINE_SEARCH = (0.6, 1, 1.6)


class AdaptingOptions(GaussianOptions):
    """Holds the settings of a policy's inner updates, and of the search for their step sizes."""

    rate: float = Field(0.1, gt=0, le=100, description="The inner step size to begin with")
    inner_discount: float | None = Field(
        None, gt=0, le=1, exclude_if=unset, description="In updates, if not the discount"
    )
    alike: bool = Field(False, exclude_if=unset, description="Search one step size for all layers")
    searches: int | None = Field(
        None, ge=2, le=5, exclude_if=unset, description="Search each step size this many times over"
    )
    settling: bool = Field(
        False,
        exclude_if=unset,
        description="For goals that end a rollout: each update scales the noise by a factor of its "
        "own, and is smaller the sooner the rollouts ended",
    )


class FineTunedPolicy(GaussianAgent):
    """Pretrains one policy on all tasks pooled, then adapts it to a new task by REINFORCE."""

    Options = AdaptingOptions
    default_steps = UPDATES
    about = replace(
        FineTune.about,
        idea="Trains one policy on all tasks pooled, then follows a new task's policy gradient.",
        rule=r"\theta = \arg\max_\theta \sum_i J_i(\theta), \quad"
        r"\phi \leftarrow \phi + \alpha \nabla_\phi J(\phi)",
        use_when="One behaviour suits most tasks, or a new task allows many rollouts.",
        step=STEP,
        kinds=("control",),
        uncertainty=None,
    )

    def __init__(
        self, family: Environment, options: AdaptingOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.log_rates = nn.ParameterDict(
            {name: torch.full((UPDATES,), math.log(options.rate)) for name in self.network.initial}
        )
        self.log_calming = nn.Parameter(torch.zeros(UPDATES)) if options.settling else None

    @property
    def departures(self) -> list[str]:
        return ["a tuned cut of the action noise at each update"] * self.options.settling

    def practise(
        self, goals: Tensor, rollouts: int, steps: int, generator: torch.Generator
    ) -> Iterator[Rollouts]:
        weights = self.start(goals)
        for update in range(steps):
            yield (tried := self.act(weights, goals, rollouts, generator))
            grads = self.grads(weights, tried, self.inner_advantages(tried))
            weights = self.moved(weights, grads, update)
        yield self.act(weights, goals, rollouts, generator)

    def inner_advantages(self, rollouts: Rollouts) -> Tensor:
        """Return the advantages for an inner update.

        With `settling`, they are scaled by the share of time steps before the rollouts ended.
        """
        gains = self.advantages(rollouts, self.options.inner_discount)
        # Rollouts that reach the goal early leave few time steps. Standardised, those would give a
        # large, noisy update just when the policy is doing well.
        used = rollouts.alive.mean((1, 2), keepdim=True, dtype=gains.dtype)
        return gains * used if self.options.settling else gains

    def grads(self, weights: Weights, rollouts: Rollouts, gains: Tensor) -> Weights:
        """Return the REINFORCE gradient of each task's return, given its inner advantages."""

        def objective(leaves: Weights) -> Tensor:
            log_probs = self.log_probs(leaves, rollouts)
            return reinforce(log_probs - log_probs.detach(), gains, dice_lambda=0)

        return gradients(objective, weights, second_order=False)[1]

    def moved(self, weights: Weights, grads: Weights, update: int) -> Weights:
        """Return the weights after a gradient ascent step with the step sizes of `update`.

        With `settling`, each of the first `UPDATES` updates also rescales the action noise.
        """
        own = min(update, UPDATES - 1)
        moved = {n: w + self.log_rates[n][own].exp() * grads[n] for n, w in weights.items()}
        if self.log_calming is not None and update < UPDATES:
            moved["noise"] = moved["noise"] + self.log_calming[update]
        return moved

    def tune(self, validation: Episodes) -> None:
        """Search each update's step sizes in turn, for the best return straight after it.

        A later update's search begins at the sizes of the one before.
        """
        goals, weights = validation.task, self.start(validation.task)
        for update in range(UPDATES):
            for rates in self.log_rates.values() if update else ():
                rates[update] = rates[update - 1]
                if self.log_calming is not None:  # the gradient grows as the noise shrinks
                    rates[update] += 2 * self.log_calming[update - 1]
            generator = rollout_generator(validation, update)
            tried = self.act(weights, goals, validation.support.x.shape[1], generator)
            grads = self.grads(weights, tried, self.inner_advantages(tried))
            for _ in range(self.options.searches or 1):
                self._search(weights, grads, update, validation)
            weights = self.moved(weights, grads, update)

    def searches_layers(self, update: int) -> bool:
        """Tell whether each layer's step size is searched, which is the freedom that MAML has."""
        return not self.options.alike

    def _search(self, weights: Weights, grads: Weights, update: int, validation: Episodes) -> None:
        def earned(rates: list[Tensor], factor: float) -> float:
            torch._foreach_add_(rates, math.log(factor))
            moved, rollouts = self.moved(weights, grads, update), validation.query.x.shape[1]
            torch._foreach_sub_(rates, math.log(factor))
            tried = self.act(
                moved, validation.task, rollouts, rollout_generator(validation, "search")
            )
            return float(tried.returns().mean().nan_to_num(-math.inf))

        every = {name: rates[update] for name, rates in self.log_rates.items()}
        context = [rate for name, rate in every.items() if name == "context"]
        others = [rate for name, rate in every.items() if name != "context"]
        calming = [] if self.log_calming is None else [self.log_calming[update]]
        plan = [(rates, WIDE_SEARCH) for rates in (others, context, calming)]
        if self.searches_layers(update):
            plan += [([rate], WIDE_SEARCH[1:-1]) for rate in others]
        plan.append((context + others, FINE_SEARCH))
        for rates, factors in plan:
            if rates:
                returns = {factor: earned(rates, factor) for factor in factors}
                torch._foreach_add_(rates, math.log(max(returns, key=returns.__getitem__)))


class RandomPolicy(FineTunedPolicy):
    """Adapts a randomly initialised policy by REINFORCE, with no pretraining."""

    trained = False
    about = replace(
        Scratch.about,
        idea="Takes policy-gradient steps from a randomly initialised policy.",
        rule=r"\phi \leftarrow \phi + \alpha \nabla_\phi J(\phi), \quad \phi_0 \text{ random}",
        step=STEP,
        kinds=("control",),
        uncertainty=None,
    )
