"""Running the methods that were fitted to a table, on one of its tasks."""

from dataclasses import dataclass

import numpy as np

from dashboard.figures.axes import origin
from dashboard.figures.series import Series
from dashboard.live.view import Detail
from dashboard.views.curves.own.scene import OwnScene
from engine.evaluation.answers import Answer
from engine.fitting.explore import Slice
from engine.fitting.fit import Fit


@dataclass(frozen=True)
class Explored:
    """Holds each method's answer on one task, at each step on show."""

    scene: OwnScene
    task: Slice
    steps: list[int]
    answers: dict[Series, list[Answer]]
    halved: list[Series]  # those whose steps the safety net has shortened


def compute(scene: OwnScene, fit: Fit, detail: Detail) -> Explored:
    """Let every method adapt to the scene's points."""
    models = {Series.of(name): fit.models[name] for name in scene.methods or ()}
    last = max((model.learner.default_steps for model in models.values()), default=1)
    task, steps = slice_of(scene, fit), list(range(last + 1))
    answers = {series: task.answers(model, steps) for series, model in models.items()}
    halved = [series for series, row in answers.items() if row[-1].adapted.safety_net_acted]
    return Explored(scene, task, steps, answers, halved)


def completed(scene: OwnScene, fit: Fit) -> OwnScene:
    """Fill in what a link leaves to the fit: the methods, a held-out task, and its rows."""
    if scene.methods is None:
        methods = dict.fromkeys([fit.verdict.method, fit.meta, fit.verdict.rival])
        first = {"task": fit.test_tasks[0], "shots": fit.verdict.plan.shots}
        scene = scene.changed(methods=list(methods), **first)
    scene = scene.changed(
        methods=[name for name in scene.methods or () if name in fit.models],
        task=scene.task if scene.task in fit.test_tasks else None,
    )
    if scene.points is not None or scene.task is None:
        return scene.changed(points=scene.points or ())
    rows = np.column_stack(fit.collection.task(scene.task))
    return scene.changed(
        points=as_points(rows[fit.support(scene.task, scene.shots, scene.draw)], fit)
    )


def with_rows(scene: OwnScene, fit: Fit, rows: np.ndarray) -> OwnScene:
    """Give a scene these typed rows, and axes that reach them."""
    points = as_points(rows, fit)
    corners = np.array(points).reshape(-1, rows.shape[1])[:, :2]
    frame = [corners.min(0).tolist(), corners.max(0).tolist()] if points else []
    return scene.changed(points=points, frame=frame)


def slice_of(scene: OwnScene, fit: Fit) -> Slice:
    """Return the scene's task, with its points as rows of the table."""
    width, shift = fit.collection.x.shape[1] + 1, origin_of(fit)
    points = [(x + shift, y, others) for x, y, *others in scene.listed()]
    whole = [[x, *others, y] for x, y, others in points if len(others) == width - 2]
    task = Slice(fit, scene.task, np.array(whole, float).reshape(-1, width))
    rows = [[x, *(rest or task.completed(np.array([x]))[0, 1:]), y] for x, y, rest in points]
    reach = tuple(x + shift for x, _ in scene.frame)
    return Slice(fit, scene.task, np.array(rows, float).reshape(-1, width), reach)


def as_points(rows: np.ndarray, fit: Fit) -> list[list[float]]:
    """Turn rows of the table into points of the chart."""
    return [[x - origin_of(fit), y, *others] for x, *others, y in rows.tolist()]


def origin_of(fit: Fit) -> float:
    """Return what the chart takes off the first input."""
    return origin(fit.collection.x[:, 0], fit.collection.dates[0])
