"""MAML: learn the weights from which a few gradient steps fit any task.

`descent` is the inner loop, and `loss` is what the outer loop minimises. Every other gradient
learner changes a piece of this one.
"""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from engine.learners.base import About, Learner, Predictor
from engine.learners.gradient.descent import Iterate, Objective, Rule
from engine.learners.gradient.heads import first_log_rate, head_of, head_path
from engine.learners.gradient.laplace import LAPLACE, Laplace
from engine.learners.gradient.options import GradientOptions
from engine.learners.gradient.predictor import GradientPredictor
from engine.learners.gradient.safeguards import settle_step_sizes, stepper, with_line_search
from engine.networks.base import Network, Weights
from engine.networks.choice import build_network, network_defaults
from engine.settings import Settings
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family
from engine.tasks.spaces import Classes

PLAIN = ("maml", "fomaml")  # in training, these do nothing with weights but take plain steps


class MAML(Learner):
    """Learns initial weights by differentiating the query loss through the inner gradient steps."""

    Options: ClassVar[type[Settings]] = GradientOptions
    options: GradientOptions
    second_order: ClassVar[bool] = True
    most_values: ClassVar[float] = math.inf
    kept_per_weight = 1  # roughly how many numbers a training step holds for each adapted weight
    about = About(
        name="maml",
        title="MAML",
        group="Optimisation",
        paper="Finn, Abbeel and Levine (2017), Model-Agnostic Meta-Learning",
        idea="Learns a starting point from which a few gradient steps fit any task of the family.",
        rule=r"\min_\theta \sum_i L_i^{\text{query}}"
        r"\big(\theta - \alpha \nabla_\theta L_i^{\text{support}}(\theta)\big)",
        use_when="You have many related tasks and want a model that keeps improving with data.",
        step="one gradient step on the support set",
        kinds=("curve", "plane", "image"),
        uncertainty=LAPLACE,
        colour="#0072B2",
    )

    def __init__(
        self, family: Family, options: GradientOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.default_steps = options.test_steps
        self.network: Network = build_network(options.network, family, generator)
        # Logarithms keep step sizes positive and let them span orders of magnitude.
        self.log_rates = nn.ParameterDict()
        for name in self.network.initial:
            start = torch.tensor(math.log(options.step_size))
            self.log_rates[name] = nn.Parameter(start, requires_grad=options.learn_step_sizes)
        self.log_first_rate: nn.Parameter | None = first_log_rate(self)
        banded = family.values == 1 and self.network.dense
        self.laplace = Laplace(len(self.network.initial)) if banded else None

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Adapt to each task's support set, and return the loss on its queries."""
        adapted = self.answer(episodes.support, self.options.steps, draws)
        return self.query_loss(adapted, episodes.query)

    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        self.check_ways(support.y.shape[-1])
        start = self.network.start(support)
        if self.training and self.about.name in PLAIN and not self.options.line_search:
            start = self.network.factored(start, steps * support.x.shape[1])
        for weights in self.path(start, support, steps):
            yield GradientPredictor(self, weights, support)

    def path(self, start: Weights, support: Examples, steps: int) -> Iterator[Weights]:
        """Yield the weights at the start and after each step."""
        yield start
        # No gradient passes through a head of zeros, so the first step moves only the head.
        if steps and self.network.blank_head:
            start, steps = next(head_path(self, start, support, 1)), steps - 1
            yield start
        rule = self.rule(self.rates_on(support))
        yield from self.descent(self.objective(support), start, rule, steps)

    def descent(
        self, objective: Objective, weights: Weights, rule: Rule, steps: int
    ) -> Iterator[Weights]:
        """Run the inner loop, and yield the weights after each step."""
        if self.options.line_search:
            rule = with_line_search(rule, objective, second_order=self.keeps_graph)
        iterate, take = Iterate(objective, weights, self.keeps_graph), stepper(self)
        for _ in range(steps):
            iterate = take(iterate, rule(iterate.weights, iterate.loss(), iterate.grads()))
            yield iterate.weights

    def rule(self, rates: Weights) -> Rule:
        """Return the rule that turns gradients into steps. Each inner loop gets a new one."""
        return lambda weights, loss, grads: {name: rates[name] * grads[name] for name in grads}

    def objective(self, examples: Examples) -> Objective:
        """Return the loss on `examples` as a function of the weights."""
        loss = self.family.space.support_loss
        return lambda weights: loss(self.outputs(weights, examples.x, examples), examples)

    def outputs(self, weights: Weights, x: Tensor, support: Examples) -> Tensor:
        """Return the network's outputs at x, ruling out classes that the task does not offer."""
        return self.family.space.restrict(self.network(weights, x, support), support)

    def rates(self) -> Weights:
        """Return the inner step size of each tensor of weights, by name."""
        return {name: value.exp() for name, value in self.log_rates.items()}

    def rates_on(self, support: Examples) -> Weights:
        """Return the step sizes for the tasks of `support`.

        A head that takes any number of ways has its step sizes multiplied by that number, because
        each class makes up only 1/ways of the loss.
        """
        rates, space = self.rates(), self.family.space
        if isinstance(space, Classes) and not self.network.ways:
            rates |= {name: rate * space.ways(support) for name, rate in head_of(rates).items()}
        return rates

    def adapting(self, weights: Weights) -> Weights:
        """Pick the weights that adapt, which in MAML is all of them."""
        return weights

    @property
    def keeps_graph(self) -> bool:
        """Whether the inner steps keep their graph, for second derivatives.

        Prediction needs none, so its memory does not grow with the number of steps.
        """
        return self.second_order and torch.is_grad_enabled()

    @property
    def departures(self) -> list[str]:
        return self.options.departures()

    def tune(self, validation: Episodes) -> None:
        """Shrink step sizes that need the safety net too often, then fit any Laplace bands."""
        settle_step_sizes(self, validation)
        if self.laplace:
            self.laplace.fit(self, validation)

    @classmethod
    def defaults(cls, family: Family) -> dict[str, Any]:
        return network_defaults(family)
