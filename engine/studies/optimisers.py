"""The search for a baseline's best optimiser and number of steps, on validation tasks."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from engine.learners.base import MetaLearner
from engine.learners.gradient.coordinates import flat, shaped
from engine.learners.gradient.descent import Rule, adam
from engine.learners.gradient.finetune import FineTune
from engine.networks.base import Weights
from engine.studies.helpers import by_step, mean_error
from engine.tasks.episode import Episodes
from engine.tasks.family import stream

ADAM_RATES = (0.003, 0.01, 0.03)
FIRST_RATE = 0.01  # of the first step of L-BFGS, which has no history to go by
HISTORY = 10  # the pairs of steps and changes of gradient that L-BFGS keeps
FLATTEST = 1e-12  # a pair with less curvature than this is rounding error, or points uphill


def lbfgs() -> Rule:
    """Return the rule of L-BFGS (Liu and Nocedal, 1989), with a history for each task.

    Its steps may overshoot, so it needs a line search around it.
    """
    history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=HISTORY)
    previous: tuple[Tensor, Tensor] | None = None
    scale: Tensor | float = FIRST_RATE

    def dot(a: Tensor, b: Tensor) -> Tensor:
        return (a[:, None] @ b[:, None].mT)[:, 0]

    def update(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
        nonlocal previous, scale
        place, grad = flat(weights), flat(grads)
        if previous:
            s, y = place - previous[0], grad - previous[1]
            curvature = dot(s, y)
            usable = curvature > FLATTEST
            history.append((s, y, curvature.reciprocal().where(usable, 0)))
            scale = torch.where(usable, curvature / dot(y, y), scale)
        previous = place, grad
        step, alphas = grad.clone(), []
        for s, y, rho in reversed(history):
            alphas.append(rho * dot(s, step))
            step.addcmul_(alphas[-1], y, value=-1)
        step *= scale
        for (s, y, rho), alpha in zip(history, reversed(alphas), strict=True):
            step.addcmul_(alpha - rho * dot(y, step), s)
        return shaped(step, grads)

    return update


class WithOptimiser(FineTune):
    """Adapts a baseline's initial weights by another rule than its own."""

    def __init__(
        self, baseline: FineTune, rule: Callable[[], Rule], *, line_search: bool = False
    ) -> None:
        options = baseline.options.changed(line_search=line_search, safety_net=False)
        super().__init__(baseline.family, options, stream())
        self.load_state_dict(baseline.state_dict())
        self.new_rule = rule
        self.eval()

    def rule(self, rates: Weights) -> Rule:
        return self.new_rule()


class Tuned(NamedTuple):
    """Holds a learner with one optimiser, and the number of steps to take."""

    learner: MetaLearner
    optimiser: str
    steps: int


def candidates(learner: MetaLearner) -> Iterator[tuple[str, MetaLearner]]:
    """Yield the learner with each optimiser that it may use, and that optimiser's name.

    A meta-learner keeps the rule that it was trained for: with another it would be another method.
    """
    yield "gradient descent", learner
    if not isinstance(learner, FineTune):
        return
    for rate in ADAM_RATES:
        rates = dict.fromkeys(learner.network.initial, torch.tensor(rate))
        yield f"Adam at {rate:g}", WithOptimiser(learner, partial(adam, rates))
    yield "L-BFGS", WithOptimiser(learner, lbfgs, line_search=True)


def best_first(
    learner: MetaLearner, validation: Sequence[Episodes], steps: Collection[int]
) -> list[Tuned]:
    """Order every optimiser and number of steps by its mean error on `validation`."""
    errors = {
        Tuned(candidate, name, count): mean_error(values)
        for name, candidate in candidates(learner)
        for count, values in by_step(candidate, validation, steps).items()
    }
    return sorted(errors, key=errors.__getitem__)
