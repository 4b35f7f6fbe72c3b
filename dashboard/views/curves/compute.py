"""Running a Curves scene's models."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from dashboard.live.models import Models
from dashboard.live.view import Detail
from dashboard.views.curves.scene import MAX_STEPS, CurvesScene
from engine.display.series import Series
from engine.evaluation.active import ErrorCurves, error_curves, next_x
from engine.evaluation.answers import Answer, Question, answers
from engine.evaluation.evaluate import evaluate
from engine.evaluation.inside import Inside, look_inside
from engine.evaluation.surprise import unlike_family
from engine.models.model import Model
from engine.tasks.curves import CurveFamily

GRID = 161
BEYOND = 0.1  # the share of the training range that is shown past each of its ends
EVERY_STEP_UNTIL = 20
THEN_EVERY = 5
COSTLY_STEPS = 150  # summed over the learners


@dataclass(frozen=True)
class Answered:
    """Holds every learner's answer to a scene, at each step on show."""

    scene: CurvesScene
    models: Models
    detail: Detail
    question: Question
    steps: list[int]
    last: int  # where the scrubber ends
    answers: dict[Series, list[Answer]]
    suggestion: tuple[Series, float] | None  # who would measure next, and where
    halved: list[Series]  # those whose steps the safety net has shortened
    # These two are too slow to keep up with a drag, which goes without them.
    surprised: list[Series]  # those to whose training the points are foreign
    scored: dict[Series, float]  # by the leaderboard, while the points are one of its episodes


def compute(scene: CurvesScene, models: Models, detail: Detail) -> Answered:
    """Let every model adapt to the scene's points."""
    question, last, passing = question_of(scene), last_step(scene, models), detail == "step"
    steps = [s for s in range(last) if s <= EVERY_STEP_UNTIL or s % THEN_EVERY == 0] + [last]
    if passing:
        steps = [last if scene.step is None else min(scene.step, last)]
    found = {
        series: answers(model, question, steps, outline=detail == "outline", last=last)
        for series, model in models.items()
    }
    halved = [series for series, row in found.items() if row[-1].adapted.safety_net_acted]
    surprised = [] if passing else _surprised(scene, question, models)
    scored = {} if passing else _scored(scene, models)
    suggested = suggestion(scene, models) if scene.suggest else None
    return Answered(
        scene, models, detail, question, steps, last, found, suggested, halved, surprised, scored
    )


def cost(scene: CurvesScene) -> float:
    """Return the scene's share of the work from which it gives way to other viewers."""
    return scene.steps * len(scene.learners) / COSTLY_STEPS


def question_of(scene: CurvesScene) -> Question:
    """Return the points, the grid and the truth that all of a scene's learners share."""
    low, high = scene.curves.x_range
    grid = np.linspace(low - BEYOND * (high - low), high + BEYOND * (high - low), GRID)
    x, y = scene.support()
    return Question(
        x=x,
        y=y,
        noise=scene.known_noise,
        grid=grid,
        truth=scene.source.curve(grid) if scene.truth else None,
        scored=(low, high),
        levels=tuple(level / 100 for level in scene.bands),
        observed=scene.observed,
        samples=scene.samples,
    )


def last_step(scene: CurvesScene, models: Models) -> int:
    """Return where the scrubber ends. Only learners that take gradient steps heed the slider."""
    if any(series.about.step and not series.about.sequential for series in models):
        return scene.steps
    reading = any(series.about.sequential for series in models)
    return min(max(len(scene.listed()), 1), MAX_STEPS) if reading else 1


def guide(scene: CurvesScene, models: Models) -> Series | None:
    """Return the learner that chooses where to measure: the viewer's, or the first with bands."""
    able = [series for series in models if series.about.uncertainty]
    return min(able, key=lambda series: series.name != scene.guide, default=None)


def suggestion(scene: CurvesScene, models: Models) -> tuple[Series, float] | None:
    """Return who would measure next, and where."""
    series = guide(scene, models)
    if series is None:
        return None
    x = next_x(
        models[series],
        *scene.support(),
        scene.measurable_range,
        steps=last_step(scene, models),
        noise=scene.known_noise,
    )
    return None if x is None else (series, x)


def measuring(scene: CurvesScene, model: Model, steps: int) -> ErrorCurves:
    """Follow a model's error as it chooses more points, and as they fall at random."""
    return error_curves(
        model,
        scene.source.curve,
        *scene.support(),
        scene.measurable_range,
        noise=scene.noise_level,
        seed=scene.seed,
        steps=steps,
    )


def inside(scene: CurvesScene, model: Model) -> Inside:
    """Look at a model's attention and step sizes on the scene's points."""
    question = question_of(scene)
    steps = last_step(scene, scene.inputs())
    return look_inside(model, question.x, question.y, question.grid, steps)


def _scored(scene: CurvesScene, models: Models) -> dict[Series, float]:
    if not scene.scored:
        return {}
    episode, x = scene.scored.episode(scene.episode or 0), np.array(scene.listed())
    support = episode.support
    points = np.c_[support.x[support.mask], support.y[support.mask]]
    if x.shape != points.shape or not np.allclose(x, points, atol=1e-3):
        return {}
    scores = (
        evaluate(m.learner, [episode], scene.steps, detail="headline", device=m.device)
        for m in models.values()
    )
    return {series: float(each.headline) for series, each in zip(models, scores, strict=True)}


def _surprised(scene: CurvesScene, question: Question, models: Models) -> list[Series]:
    # A model of the user's own may have been trained on other ranges.
    families = {series: cast(CurveFamily, model.family) for series, model in models.items()}
    unlike = {
        family: unlike_family(family, question.x, question.y, scene.noise_level)
        for family in set(families.values())
    }
    return [series for series, family in families.items() if unlike[family]]
