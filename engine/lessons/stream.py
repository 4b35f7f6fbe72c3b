"""A stream of points whose task switches without warning, and three ways of following it."""

from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np
import torch

from engine.learners.base import Learner
from engine.learners.gradient.maml import MAML
from engine.learners.gradient.predictor import GradientPredictor
from engine.lessons.batches import as_examples, curves, device_of
from engine.networks.base import Weights
from engine.tasks.episode import Examples

TASKS, POINTS_EACH = 4, 10
LENGTH = TASKS * POINTS_EACH
GRID = np.linspace(-5, 5, 41)
# Of continued fine-tuning, for each new point. They run in turn, so more would slow a drag.
STEPS = 2

Crest = tuple[float, float]  # a point at which a wave of period 2π turns


class Followers(NamedTuple):
    """Holds the three learners, in the order of every array's learner axis."""

    maml: Learner
    finetune: Learner
    process: Learner


@dataclass(frozen=True)
class Followed:
    """Holds a stream, and each learner's curve after each of its points."""

    x: np.ndarray  # [points]
    y: np.ndarray
    truth: np.ndarray  # [points, grid]: the wave that each point came from
    curves: np.ndarray  # [points, learners, grid]
    weights: Weights  # fine-tuning's, after the last point

    @property
    def errors(self) -> np.ndarray:
        """The mean squared error from the wave of the moment: [points, learners]."""
        return np.square(self.curves - self.truth[:, None]).mean(-1)

    @property
    def running_errors(self) -> np.ndarray:
        """The mean of the errors so far: [points, learners]."""
        return self.errors.cumsum(0) / np.arange(1, len(self.x) + 1)[:, None]


def wave(crest: Crest, x: np.ndarray) -> np.ndarray:
    """Return the sine wave that turns at `crest`."""
    return crest[1] * np.cos(x - crest[0])


def draw_crests(seed: int, count: int) -> tuple[Crest, ...]:
    """Draw waves of any phase, none of them so flat that a switch to it would not show."""
    drawn = np.random.default_rng([seed, 0]).uniform((-np.pi, 1.5), (np.pi, 5), (count, 2))
    return tuple(map(tuple, drawn.tolist()))


@lru_cache(maxsize=64)
@torch.no_grad()
def follow(learners: Followers, crests: tuple[Crest, ...], memory: int, seed: int) -> Followed:
    """Show each learner the latest `memory` points, after each new point of these waves.

    MAML and the process start afresh every time, and fine-tuning carries its weights on. Earlier
    waves come from the cache, so that dragging the last one costs only its own points.
    """
    past = follow(learners, crests[:-1], memory, seed) if len(crests) > 1 else None
    x = np.random.default_rng([seed, len(crests)]).uniform(GRID[0], GRID[-1], POINTS_EACH)
    y = wave(crests[-1], x)
    if past:
        x, y = np.concatenate([past.x, x]), np.concatenate([past.y, y])
    maml, finetune, process = learners
    windows = _windows(maml, x, y, np.arange(len(x))[-POINTS_EACH:], memory)
    tuned, weights = _carry_on(finetune, windows, past.weights if past else None)
    adapted, inferred = (curves(each.answer(windows), GRID, windows) for each in (maml, process))
    truth = np.tile(wave(crests[-1], GRID), (POINTS_EACH, 1))
    answers = np.stack([adapted, tuned, inferred], 1)
    if past:
        truth, answers = np.concatenate([past.truth, truth]), np.concatenate([past.curves, answers])
    return Followed(x, y, truth, answers, weights)


@torch.no_grad()
def halved(maml: Learner, followed: Followed, memory: int) -> np.ndarray:
    """Tell for each point of the stream whether the safety net shortened MAML's steps."""
    windows = _windows(maml, followed.x, followed.y, np.arange(len(followed.x)), memory)
    return maml.safety_net_acted(windows).numpy()


def _windows(
    learner: Learner, x: np.ndarray, y: np.ndarray, times: np.ndarray, memory: int
) -> Examples:
    """Make a task of the points that are in view at each of these times."""
    latest = times[:, None] - np.arange(memory)
    return as_examples(x[latest.clip(0)], y[latest.clip(0)], latest >= 0, device_of(learner))


def _carry_on(
    finetune: Learner, windows: Examples, start: Weights | None
) -> tuple[np.ndarray, Weights]:
    """Take plain gradient steps on one window after another, and return each one's curve."""
    learner = cast(MAML, finetune).without_safety_net()
    rule = learner.rule(learner.rates())
    found, weights = [], start
    for window in map(Examples, *(tensor.split(1) for tensor in windows)):
        weights = weights or learner.network.start(window)
        weights = deque(learner.descent(learner.objective(window), weights, rule, STEPS), 1)[0]
        found.append(curves(GradientPredictor(learner, weights, window), GRID, window))
    return np.concatenate(found), cast(Weights, weights)
