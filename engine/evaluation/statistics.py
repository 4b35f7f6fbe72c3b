"""Means over episodes or tasks, with their 95% intervals."""

import math
from typing import NamedTuple, Self

import numpy as np
import scipy  # loads submodules on first use, so they do not delay the first chart
from numpy.typing import ArrayLike
from torch import Tensor

from engine.settings import Settings

CONFIDENCE = 0.95


def margin(values: ArrayLike) -> np.ndarray:
    """Return half the width of Student's interval of the mean, along the first axis."""
    samples = np.asarray(values, np.float64)
    if len(samples) < 2:
        return np.full(samples.shape[1:], np.nan)
    quantile = scipy.special.stdtrit(len(samples) - 1, (1 + CONFIDENCE) / 2)
    with np.errstate(invalid="ignore", over="ignore"):  # a diverged episode leaves no margin
        return quantile * samples.std(0, ddof=1) / math.sqrt(len(samples))


class Estimate(NamedTuple):
    """Holds a value and the ends of its interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Estimate the mean of independent `values`."""
        mean, half = float(np.mean(np.asarray(values, np.float64))), float(margin(values))
        return cls(mean, mean - half, mean + half)

    def apart(self, other: "Estimate") -> bool:
        """Tell whether the two intervals do not overlap."""
        return self.high < other.low or other.high < self.low


class Score(Settings):
    """Summarises a metric over all episodes, for storage. A non-finite figure is stored as None."""

    mean: float | None
    margin: float | None  # half the width of the 95% interval of the mean, over tasks
    median: float | None

    @classmethod
    def of(cls, values: Tensor) -> Self:
        """Summarise the episodes' scores. No episode is dropped, however badly it diverged."""
        values = values.detach().cpu().double()
        median = values.nan_to_num(math.inf, math.inf, -math.inf).median()
        mean, half = float(values.mean()), float(margin(values.numpy()))
        return cls(mean=_stored(mean), margin=_stored(half), median=_stored(float(median)))


def _stored(value: float) -> float | None:
    return float(f"{value:.6g}") if math.isfinite(value) else None
