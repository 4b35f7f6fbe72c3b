"""Picking the steps that a chart shows out of a model's adaptation, and batching them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import torch
from torch import Tensor

from engine.distributions import Mixture
from engine.learners.base import Predictor
from engine.learners.gradient.predictor import GradientPredictor
from engine.models.encoding.base import Inputs, Targets
from engine.models.model import Adapted, Model
from engine.tasks.episode import Examples

BATCHED_EXAMPLES = 400  # over all the steps of a batch, which bounds the memory of their bands


def adapted_after(
    model: Model,
    x: Inputs,
    y: Targets,
    steps: Sequence[int],
    last: int = 0,
    noise: float | None = None,
) -> list[Adapted]:
    """Return the model after each of `steps`, which must be in ascending order.

    A model that finishes early is repeated. If `steps` end before the run does, pass its final
    step as `last`, because a sequential learner spreads its examples over all the steps.
    """
    if len(steps) == 1 and steps[0] >= last:  # a learner may have a shorter way to its last answer
        return [model.adapt(x, y, steps[0], noise=noise)]
    path = list(islice(model.trace(x, y, max(last, steps[-1]), noise=noise), steps[-1] + 1))
    return [path[min(step, len(path) - 1)] for step in steps]


@dataclass(frozen=True)
class _Steps(Predictor):
    """Puts the same queries to one network at several steps, which it runs as so many tasks."""

    batch: GradientPredictor

    def outputs(self, x: Tensor) -> Tensor:
        return self.batch.outputs(self._for_each(x))

    def distribution(self, x: Tensor) -> Mixture | None:
        return self.batch.distribution(self._for_each(x))

    def samples(self, x: Tensor) -> Tensor | None:
        return self.batch.samples(self._for_each(x))

    def _for_each(self, x: Tensor) -> Tensor:
        return x.expand(len(self.batch.support.x), *x.shape[1:])


def batched(path: Sequence[Adapted]) -> Iterator[tuple[Adapted, Sequence[Adapted]]]:
    """Split a path into runs of steps, each with a model that answers for them one after another.

    A gradient learner's network is so small that a batch of steps costs little more than one.
    """
    networks = [step.predictor for step in path if isinstance(step.predictor, GradientPredictor)]
    if len(networks) < max(len(path), 2):
        yield from ((step, [step]) for step in path)
        return
    learner, support = networks[0].learner, networks[0].support
    size = max(BATCHED_EXAMPLES // support.x.shape[1], 1)
    for first in range(0, len(path), size):
        run = [network.weights for network in networks[first : first + size]]
        weights = {name: torch.cat([each[name] for each in run]) for name in run[0]}
        repeated = Examples(*(part.expand(len(run), *part.shape[1:]) for part in support))
        steps = _Steps(GradientPredictor(learner, weights, repeated))
        yield replace(path[first], predictor=steps), path[first : first + size]
