"""Telling cases for the Curves page. Each keeps the viewer's learners."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dashboard.scene import Scene

FRESH = {"sketch": (), "points": None, "truth": True, "step": None}


def one_point(scene: Scene) -> dict[str, Any]:
    return FRESH | {"shots": 1}


def one_side(scene: Scene) -> dict[str, Any]:
    return _measured_at(scene, np.linspace(0.04, 0.4, 5))


def outlier(scene: Scene) -> dict[str, Any]:
    """One of seven points is moved across half of the chart's height."""
    changes = _measured_at(scene, np.linspace(0.07, 0.93, 7))
    low, high = scene.curves.y_range
    y = changes["points"][4][1]
    changes["points"][4][1] = y - np.copysign((high - low) / 2, y)
    return changes


def wrong_family(scene: Scene) -> dict[str, Any]:
    """A step, which no family holds."""
    (left, right), height = scene.curves.x_range, 0.6 * scene.curves.y_range[1]
    x = np.linspace(left, right, 41)
    sketch = np.c_[x, height * np.sign(x - x.mean())].tolist()
    return _measured_at(scene, np.linspace(0.04, 0.96, 10), sketch=sketch)


def _measured_at(scene: Scene, shares: np.ndarray, **changes: Any) -> dict[str, Any]:
    source, (left, right) = scene.changed(**FRESH | changes), scene.curves.x_range
    x = left + shares * (right - left)
    noise = np.random.default_rng(scene.seed).normal(0, scene.noise_level, len(x))
    points = np.c_[x, source.source.curve(x) + noise].tolist()
    return FRESH | changes | {"points": points, "shots": len(x)}


PRESETS: dict[str, Callable[[Scene], dict[str, Any]]] = {
    "One point": one_point,
    "One side only": one_side,
    "An outlier": outlier,
    "The wrong family": wrong_family,
}
