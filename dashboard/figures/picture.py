"""A scene and its models, turned into everything that web/curves.js paints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dashboard.figures import captions
from dashboard.figures.curves import View, curves_figure, errors_figure, hosts
from dashboard.figures.notes import notes
from dashboard.figures.series import Series
from dashboard.scene import MAX_POINTS, MAX_STEPS, Scene
from engine.evaluation.active import next_x
from engine.evaluation.answers import Question, answers
from engine.models.model import Model

GRID = 161
BEYOND = 0.1  # the share of the training range that is shown past each of its ends
EVERY_STEP_UNTIL = 20
THEN_EVERY = 5

Models = dict[Series, Model]


def one_step(scene: Scene, models: Models) -> dict[str, Any]:
    """Only the step on show: the quick answer to a pointer."""
    last = last_step(scene, models)
    return _picture(scene, models, [last if scene.step is None else min(scene.step, last)], False)


def every_step(scene: Scene, models: Models, outline: bool = False) -> dict[str, Any]:
    """All that the scrubber needs, and what is too slow to keep up with a drag.

    An `outline` has every step's scores, but the curves of the last step alone.
    """
    return _picture(scene, models, _steps(scene, models), True, outline) | {"outline": outline}


def question_of(scene: Scene) -> Question:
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


def y_range(scene: Scene, question: Question) -> tuple[float, float]:
    """The family's range, stretched for a curve that leaves it but never for a point."""
    low, high = scene.curves.y_range
    if question.truth is not None and not scene.sketch:
        inside = (question.scored[0] <= question.grid) & (question.grid <= question.scored[1])
        reach = 1.08 * question.truth[inside]
        return min(low, float(reach.min())), max(high, float(reach.max()))
    return low, high


def guide(scene: Scene, models: Models) -> Series | None:
    """The learner that chooses where to measure: the viewer's pick, or the first with bands."""
    able = [series for series in models if series.about.uncertainty]
    return min(able, key=lambda series: series.name != scene.guide, default=None)


def suggestion(scene: Scene, models: Models) -> tuple[Series, float] | None:
    """Who would measure next, and where."""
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


def last_step(scene: Scene, models: Models) -> int:
    """Where the scrubber ends. Only learners that take gradient steps heed the slider."""
    if any(series.about.step and not series.about.sequential for series in models):
        return scene.steps
    reading = any(series.about.sequential for series in models)
    return min(max(len(scene.listed()), 1), MAX_STEPS) if reading else 1


def _steps(scene: Scene, models: Models) -> list[int]:
    last = last_step(scene, models)
    return [s for s in range(last) if s <= EVERY_STEP_UNTIL or s % THEN_EVERY == 0] + [last]


def _picture(
    scene: Scene, models: Models, steps: Sequence[int], whole: bool, outline: bool = False
) -> dict[str, Any]:
    question, last = question_of(scene), last_step(scene, models)
    results = {
        series: answers(model, question, steps, outline=outline, last=last)
        for series, model in models.items()
    }
    groups = hosts(list(models), scene.panels)
    suggested = suggestion(scene, models) if scene.suggest else None
    view = View(y_range(scene, question), scene.panels, suggested)
    frames = [{s: row[i] for s, row in results.items()} for i in range(len(steps))]
    errors = [{s: answer.error for s, answer in shown.items()} for shown in frames]
    picture = {
        "figure": curves_figure(question, results, steps[-1:] if outline else steps, view),
        "points": scene.listed(),
        "limit": MAX_POINTS,
        "panels": len(groups),
        "suggestion": suggested
        and {
            "x": suggested[1],
            "panel": next(i for i, group in enumerate(groups) if suggested[0] in group),
            "help": f"{suggested[0].title} is least sure here",
            "measurable": scene.truth,
        },
        "measure": captions.measure(question),
        "learners": [
            {"title": s.title, "colour": s.colour, "dash": s.dash, "help": captions.described(s)}
            for s in models
        ],
        "readings": [
            {
                "headline": captions.headline(question, row, step, np.ptp(view.y_range))
                + captions.progress(models, len(question.x), step, last)
                + captions.off_chart(question, shown, view.y_range),
                "scores": captions.scores(row),
            }
            for step, shown, row in zip(steps, frames, errors, strict=True)
        ],
    }
    if not whole:
        return picture
    scored = len(steps) > 1 and any(error is not None for error in errors[-1].values())
    return picture | {
        "steps": steps,
        "stepMeaning": "\n".join(
            f"{s.title}: {s.about.step or 'done in one pass'}" for s in models
        ),
        "errors": errors_figure(results, steps) if scored else None,
        "notes": list(notes(scene, question, models, frames[-1])),
        "key": captions.band_key(question)
        if any(row[-1].bands for row in results.values())
        else "",
        "guided": guide(scene, models) is not None,
    }
