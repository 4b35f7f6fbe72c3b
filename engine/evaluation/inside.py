"""A learner's internals as it adapts: its attention weights or its effective step sizes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.learners.gradient.descent import gradients
from engine.learners.gradient.predictor import GradientPredictor
from engine.learners.memory.base import read_count
from engine.models.model import Model


@dataclass(frozen=True)
class Inside:
    """Holds a learner's attention weights or its effective step sizes, if it has either."""

    attention: np.ndarray | None = None  # [queries, examples]
    step_sizes: dict[str, np.ndarray] | None = None  # by group of weights: [steps]


def examples_read(count: int, step: int, steps: int) -> int:
    """Count the examples, out of `count`, that a sequential learner has read at `step`."""
    return int(read_count(torch.tensor(count), step, steps))


@torch.no_grad()
def look_inside(model: Model, x: Any, y: Any, queries: Any, steps: int) -> Inside:
    """Return a model's final attention or, if it adapts its weights, the size of each step."""
    if model.learner.about.sequential:
        steps = min(steps, 1)
    path = list(model.trace(x, y, steps))
    predictors = [a.predictor for a in path if isinstance(a.predictor, GradientPredictor)]
    if len(predictors) < 2:
        return Inside(attention=path[-1].predict(queries).attention)
    sizes = [_step_sizes(before, after) for before, after in pairwise(predictors)]
    return Inside(step_sizes={name: np.array([row[name] for row in sizes]) for name in sizes[0]})


def _step_sizes(before: GradientPredictor, after: GradientPredictor) -> dict[str, float]:
    """Return each weight group's distance moved over its gradient norm; NaN if it stood still.

    For gradient descent that is the step size, less whatever a safeguard took off.
    """
    objective = before.learner.objective(before.support)
    _, grads = gradients(objective, dict(before.weights), second_order=False)

    def size(name: str, grad: Tensor) -> float:
        ratio = (after.weights[name] - before.weights[name]).norm() / grad.norm()
        return float(ratio) if 0 < ratio < torch.inf else np.nan

    return {name: size(name, grad) for name, grad in grads.items()}
