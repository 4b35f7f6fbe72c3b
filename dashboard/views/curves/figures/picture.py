"""A scene's answers, turned into everything that web/curves.js paints."""

from typing import Any

import numpy as np

from dashboard.figures.captions import progress
from dashboard.views.curves.compute import Answered, guide
from dashboard.views.curves.figures import sentences
from dashboard.views.curves.figures.curves import View, curves_figure, errors_figure, hosts
from dashboard.views.curves.figures.notes import notes
from dashboard.views.curves.scene import MAX_POINTS, CurvesScene
from engine.evaluation.answers import Question


def picture(result: Answered) -> dict[str, Any]:
    """Draw the chart and the scores and, except during a drag, the error chart, notes and key."""
    scene, models, question, steps = result.scene, result.models, result.question, result.steps
    answers, suggested = result.answers, result.suggestion
    groups = hosts(list(models), scene.panels)
    view = View(y_range(scene, question), scene.panels, suggested)
    frames = [{s: row[i] for s, row in answers.items()} for i in range(len(steps))]
    errors = [{s: answer.error for s, answer in shown.items()} for shown in frames]
    drawn = steps[-1:] if result.detail == "outline" else steps
    banded = any(row[-1].bands for row in answers.values())
    data = {
        "figure": curves_figure(question, answers, drawn, view),
        "points": scene.listed(),
        "limit": MAX_POINTS,
        "panels": len(groups),
        "suggestion": suggested
        and {
            "x": suggested[1],
            "panel": _panel_of(suggested[0], groups),
            "help": f"{suggested[0].title} is least sure here",
            "measurable": scene.truth,
        },
        "measure": sentences.measure(question),
        "learners": [s.legend() | {"help": sentences.described(s)} for s in models],
        "readings": [
            {
                "headline": sentences.headline(question, row, step, np.ptp(view.y_range))
                + progress(models, len(question.x), step, result.last)
                + sentences.off_chart(question, shown, view.y_range),
                "scores": sentences.scores(row),
            }
            for step, shown, row in zip(steps, frames, errors, strict=True)
        ],
    }
    if result.detail == "step":
        return data
    scored = len(steps) > 1 and any(error is not None for error in errors[-1].values())
    meanings = (f"{s.title}: {s.about.step or 'done in one pass'}" for s in models)
    return data | {
        "steps": steps,
        "stepMeaning": "\n".join(meanings),
        "errors": errors_figure(answers, steps) if scored else None,
        "notes": list(notes(result)),
        "key": sentences.band_key(question) if banded else "",
        "guided": guide(scene, models) is not None,
    }


def y_range(scene: CurvesScene, question: Question) -> tuple[float, float]:
    """Return the family's y range, stretched to fit the true curve but never to fit a point."""
    low, high = scene.curves.y_range
    if question.truth is not None and not scene.sketch:
        inside = (question.scored[0] <= question.grid) & (question.grid <= question.scored[1])
        reach = 1.08 * question.truth[inside]
        return min(low, float(reach.min())), max(high, float(reach.max()))
    return low, high


def _panel_of(series: object, groups: list[list[Any]]) -> int:
    return next((index for index, group in enumerate(groups) if group[0] == series), 0)
