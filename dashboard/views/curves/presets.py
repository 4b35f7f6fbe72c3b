"""Telling cases for the Curves page. Each keeps the viewer's learners, and a curve they drew."""

from collections.abc import Callable

import numpy as np

from dashboard.views.curves.scene import CurvesScene


def one_point(scene: CurvesScene) -> CurvesScene:
    """Sample a single point."""
    return _fresh(scene).changed(shots=1)


def one_side(scene: CurvesScene) -> CurvesScene:
    """Measure five points, all on the left."""
    return _measured_at(_fresh(scene), np.linspace(0.04, 0.4, 5))


def outlier(scene: CurvesScene) -> CurvesScene:
    """Measure seven points, and move one of them across half of the chart's height."""
    scene = _measured_at(_fresh(scene), np.linspace(0.07, 0.93, 7))
    points, (low, high) = scene.listed(), scene.curves.y_range
    points[4][1] -= np.copysign((high - low) / 2, points[4][1])
    return scene.changed(points=points)


def wrong_family(scene: CurvesScene) -> CurvesScene:
    """Measure ten points of a step, which no family holds."""
    return _measured_at(_with_step(_fresh(scene)), np.linspace(0.04, 0.96, 10))


def has_own_sketch(scene: CurvesScene) -> bool:
    """Tell whether the curve is a drawn one, other than the step of `wrong_family`."""
    return bool(scene.sketch) and scene.sketch != _with_step(scene).sketch


def _fresh(scene: CurvesScene) -> CurvesScene:
    sketch = scene.sketch if has_own_sketch(scene) else ()
    return scene.changed(sketch=sketch, points=None, truth=True, step=None)


def _with_step(scene: CurvesScene) -> CurvesScene:
    x, height = np.linspace(*scene.curves.x_range, 41), 0.6 * scene.curves.y_range[1]
    return scene.changed(sketch=np.c_[x, height * np.sign(x - x.mean())].tolist())


def _measured_at(scene: CurvesScene, shares: np.ndarray) -> CurvesScene:
    left, right = scene.measurable_range
    x = left + shares * (right - left)
    noise = np.random.default_rng(scene.seed).normal(0, scene.noise_level, len(x))
    return scene.changed(points=np.c_[x, scene.source.curve(x) + noise].tolist(), shots=len(x))


PRESETS: dict[str, Callable[[CurvesScene], CurvesScene]] = {
    "One point": one_point,
    "One side only": one_side,
    "An outlier": outlier,
    "The wrong family": wrong_family,
}
