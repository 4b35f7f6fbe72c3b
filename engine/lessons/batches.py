"""Moving between a chapter's NumPy arrays and a learner's batches."""

from itertools import chain

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from engine.device import CPU
from engine.learners.base import Learner, Predictor
from engine.tasks.episode import Examples


def device_of(learner: Learner) -> torch.device:
    """Return the device that holds a learner's weights or buffers."""
    return next(chain(learner.parameters(), learner.buffers())).device


def as_inputs(values: ArrayLike, tasks: int, device: torch.device = CPU) -> Tensor:
    """Return values [points] or [tasks, points] as a batch: [tasks, points, 1]."""
    tensor = torch.tensor(np.array(values), dtype=torch.float32, device=device)
    return tensor.expand(tasks, -1)[..., None]


def as_examples(
    x: ArrayLike, y: ArrayLike, mask: ArrayLike | None = None, device: torch.device = CPU
) -> Examples:
    """Make a batch of arrays that are each [points] or [tasks, points]. By default all count."""
    x, y, mask = np.broadcast_arrays(np.atleast_2d(x), y, True if mask is None else mask)
    inputs, targets = (as_inputs(values, len(x), device) for values in (x, y))
    return Examples(inputs, targets, torch.tensor(np.array(mask), device=device))


def as_array(tensor: Tensor) -> np.ndarray:
    """Return a tensor's values in double precision."""
    return tensor.detach().cpu().double().numpy()


def curves(predictor: Predictor, grid: np.ndarray, support: Examples) -> np.ndarray:
    """Return the point predictions on a grid for each task of `support`: [tasks, points]."""
    return as_array(predictor.outputs(as_inputs(grid, len(support.x), support.x.device))[..., 0])


def moments(predictor: Predictor, grid: np.ndarray, support: Examples) -> np.ndarray:
    """Return a new observation's mean and standard deviation on a grid: [2, tasks, points]."""
    mixture = predictor.distribution(as_inputs(grid, len(support.x), support.x.device))
    assert mixture, "only learners with bands are asked"
    return as_array(torch.stack([mixture.mean, mixture.std()]))
