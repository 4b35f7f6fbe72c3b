"""Running a Plane scene's models over a grid."""

from dataclasses import dataclass

import numpy as np

from dashboard.live.models import Models
from dashboard.live.view import Detail
from dashboard.views.classify.plane.scene import PlaneScene
from engine.display.series import Series
from engine.evaluation.classifying import Labelled, accuracy, can_learn
from engine.evaluation.paths import adapted_after
from engine.evaluation.regions import SIDE, Regions, boundaries, grid, regions
from engine.models.model import Model

COARSE_SIDE = 28  # one smooth boundary needs fewer nodes, which pays for sampling many
SAMPLED_BOUNDARIES = 12
COSTLY_STEPS = 100  # summed over the learners


@dataclass(frozen=True)
class Map:
    """Holds one learner's decision regions at one step."""

    regions: Regions
    classes: np.ndarray  # that the regions' winners stand for
    sampled: np.ndarray | None  # the boundaries of classifiers that it finds plausible


@dataclass(frozen=True)
class Adaptation:
    """Holds one learner's accuracy at each step on show, and the maps of the last of them."""

    accuracies: list[float]
    maps: list[Map]
    halved: bool  # whether the safety net has shortened its steps


@dataclass(frozen=True)
class Classified:
    """Holds how each learner that can take a scene's points has adapted to them."""

    scene: PlaneScene
    models: Models
    detail: Detail
    support: Labelled
    tests: Labelled | None
    steps: list[int]
    adaptations: dict[Series, Adaptation]


def compute(scene: PlaneScene, models: Models, detail: Detail) -> Classified:
    """Let every model adapt to the scene's points."""
    rows = np.reshape(scene.listed(), (-1, 3))
    support = Labelled(rows[:, :2], rows[:, 2].astype(int))
    tests, steps = scene.task.query if scene.tested else None, list(range(scene.steps + 1))
    if detail == "step":
        steps = [scene.steps if scene.step is None else min(scene.step, scene.steps)]
    adaptations = {
        series: _adapted(scene, model, support, tests or support, steps, detail)
        for series, model in models.items()
        if can_learn(model, support.labels)
    }
    return Classified(scene, models, detail, support, tests, steps, adaptations)


def cost(scene: PlaneScene) -> float:
    """Return the scene's share of the work from which it gives way to other viewers."""
    return scene.steps * len(scene.learners) / COSTLY_STEPS


def _adapted(
    scene: PlaneScene,
    model: Model,
    support: Labelled,
    scored: Labelled,
    steps: list[int],
    detail: Detail,
) -> Adaptation:
    span = scene.tasks.x_range
    nodes = grid(span, COARSE_SIDE if scene.tasks.labels else SIDE)
    reached = adapted_after(model, *support, steps, scene.steps)
    path = list({adapted.steps: adapted for adapted in reached}.values())
    accuracies, maps = [], []
    for adapted in path:
        mapped = detail == "all" or adapted is path[-1]
        answer = adapted.predict_classes(np.r_[nodes, scored.x] if mapped else scored.x)
        chances = answer.probabilities
        accuracies.append(accuracy(chances[-len(scored.x) :], answer.classes, scored.labels))
        if mapped:
            sampled = answer.samples
            if sampled is not None:
                sampled = boundaries(sampled[:SAMPLED_BOUNDARIES, : len(nodes)], span)
            maps.append(Map(regions(chances[: len(nodes)], span), answer.classes, sampled))
    halved = detail != "step" and path[-1].safety_net_acted  # its note would move a dragged chart
    return Adaptation(accuracies, maps, halved)
