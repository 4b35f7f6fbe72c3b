"""A curve drawn by hand, which stands in for a family's task."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads submodules on first use, so this import does not delay the first chart
from numpy.typing import ArrayLike

from engine.errors import FewsightError
from engine.tasks.curves import sample_points

KNOTS = 40
NARROWEST = 0.05


@dataclass(frozen=True)
class DrawnCurve:
    """Is a user's drawn curve, interpolated through its knots, with the methods of a task."""

    knots: np.ndarray  # [knots, 2], from left to right
    seed: int

    def curve(self, x: ArrayLike) -> np.ndarray:
        """Return the curve's values at `x`, or NaN beyond the ends of the drawing."""
        return scipy.interpolate.PchipInterpolator(*self.knots.T, extrapolate=False)(x)

    def points(self, shots: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """Sample the x and y of `shots` noisy support points within the drawing's range."""
        x_range = self.knots[0, 0], self.knots[-1, 0]
        return sample_points(self.curve, x_range, self.seed, shots, noise)


def knots_of(stroke: ArrayLike) -> np.ndarray:
    """Turn a pen stroke [points, 2] into a function. Where it doubles back, passes are averaged."""
    x, y = np.asarray(stroke, dtype=np.float64).T
    if np.ptp(x) < NARROWEST:
        raise FewsightError("That sketch is too narrow to be a curve. Draw from side to side.")
    at = np.linspace(x.min(), x.max(), KNOTS)
    run = np.diff(x)
    with np.errstate(divide="ignore", invalid="ignore"):
        along = (at[:, None] - x[:-1]) / run
        heights = y[:-1] + along * np.diff(y)
    crosses = (along >= 0) & (along <= 1)
    return np.stack([at, heights.mean(1, where=crosses)], 1)
