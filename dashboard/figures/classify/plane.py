"""Decision regions of several learners, for web/plane.js."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.figures import captions
from dashboard.figures.classify import common
from dashboard.figures.series import Series
from dashboard.figures.style import packed
from engine.evaluation.classifying import Labelled, accuracy, can_learn, follow
from engine.evaluation.regions import SIDE, boundaries, grid, regions
from engine.models.encoding.labels import ClassPrediction
from engine.models.model import Model
from engine.tasks.plane import PlaneFamily
from engine.wording import counted, listing

MOST_CLASSES = 10
SAMPLED_BOUNDARIES = 12
COARSE_SIDE = 28


@dataclass(frozen=True)
class Scene:
    family: PlaneFamily
    support: Labelled
    tests: Labelled | None  # new points of the same task; without them the support is scored
    steps: int

    @property
    def side(self) -> int:
        """Of the grid. One smooth boundary needs fewer nodes, which pays for sampling many."""
        return COARSE_SIDE if self.family.labels else SIDE


def picture(
    scene: Scene, models: dict[Series, Model], only: int | None = None, outline: bool = False
) -> dict[str, Any]:
    """Every step; or step `only` alone, which is all that a drag needs.

    An `outline` has every step's accuracy, but the regions of the last step alone.
    """
    shown = list(range(scene.steps + 1)) if only is None else [only]
    scored = scene.tests or scene.support
    x = np.concatenate([grid(scene.family.x_range, scene.side), scored.x])
    learners, accuracies, sampling = [], {}, []
    for series, model in models.items():
        ready = can_learn(model, scene.support.labels)
        answers = _answers(scene, model, x, only, outline) if ready else []
        scores = [
            accuracy(a.probabilities[-len(scored.x) :], a.classes, scored.labels) for a in answers
        ]
        pairs = list(zip(answers, scores, strict=True))
        maps = [_map(scene, *pair) for pair in (pairs[-1:] if outline else pairs)]
        frames = common.held(range(len(maps) or 1), len(shown))
        learners.append(series.legend() | {"maps": maps, "frames": frames})
        if ready:
            accuracies[series] = common.held(scores, len(shown))
        if ready and answers[-1].samples is not None:
            sampling.append(series.title)
    left_out = common.left_out(models, scene.support.labels)
    data: dict[str, Any] = {
        "range": scene.family.x_range,
        "classes": class_marks(scene.family),
        "tests": as_rows(scene.tests) if scene.tests else [],
        "learners": learners,
        "headlines": [
            _headline(scene, {s: row[frame] for s, row in accuracies.items()}, step, left_out)
            for frame, step in enumerate(shown)
        ],
        "measure": f"Accuracy on {'the test points' if scene.tests else 'your points'}, by step",
        "legend": _legend(scene, sampling),
    }
    if only is None:
        data |= {"steps": shown, "points": as_rows(scene.support), "outline": outline}
        data["accuracy"] = common.accuracy_figure(accuracies, scene.steps)
        adapted = {
            s: models[s].adapt(*scene.support, scene.steps)
            for s in accuracies
            if models[s].learner.has_safety_net
        }
        data["headlines"][-1] = " ".join([data["headlines"][-1], *captions.safety_net(adapted)])
    return data


def _answers(
    scene: Scene, model: Model, x: np.ndarray, only: int | None, outline: bool
) -> list[ClassPrediction]:
    if not outline:
        return list(follow(model, scene.support, x, scene.steps, only))
    *earlier, last = model.trace(*scene.support, scene.steps)
    return [*(adapted.predict(x[scene.side**2 :]) for adapted in earlier), last.predict(x)]


def class_marks(family: PlaneFamily) -> list[dict[str, str]]:
    if not family.labels:
        return common.class_marks(MOST_CLASSES)
    marks = zip(common.class_marks(2), "−+", family.labels, strict=True)
    return [mark | {"letter": sign, "name": name} for mark, sign, name in marks]


def as_rows(points: Labelled) -> list[list[float]]:
    """[x, y, label] for each point."""
    return np.c_[points.x.astype(float).round(3), points.labels].tolist()


def _map(scene: Scene, answer: ClassPrediction, score: float) -> dict[str, Any]:
    span, nodes = scene.family.x_range, scene.side**2
    found = regions(answer.probabilities[:nodes], span)
    sampled = np.empty(0)
    if answer.samples is not None:
        sampled = boundaries(answer.samples[:SAMPLED_BOUNDARIES, :nodes], span)
    return {
        "winner": _bytes(answer.classes[found.winner]),
        "confidence": _bytes(255 * found.confidence),
        "boundary": packed(found.boundary),
        "sampled": packed(sampled),
        "score": common.percent(score),
    }


def _bytes(values: np.ndarray) -> str:
    return b64encode(values.astype(np.uint8).tobytes()).decode()


def _headline(scene: Scene, scores: dict[Series, float], step: int, left_out: str) -> str:
    labels = scene.support.labels
    if not scores:
        wanted = "a point" if scene.family.labels else "points of two or more classes"
        return left_out or f"Choose a class, then click a panel to place {wanted}."
    scored = counted(len(scene.tests.labels), "test point") if scene.tests else "them"
    given = counted(len(labels), "point")
    verdict = common.verdict(scores, step, given, scored if step or scene.tests else "the points")
    return f"{verdict} {left_out}".strip()


def _legend(scene: Scene, sampling: list[str]) -> str:
    parts = [
        scene.family.description,
        "The colour is a learner's answer; the deeper it is, the surer the learner.",
    ]
    if scene.tests:
        parts.append("Small dots are test points from the sampled task, which no learner sees.")
    if sampling:
        parts.append(f"Thin lines are boundaries that {listing(sampling)} finds plausible.")
    return " ".join(parts)
