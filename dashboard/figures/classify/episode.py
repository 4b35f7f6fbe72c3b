"""An episode of images with every learner's answers and embeddings, for web/episode.js."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.figures.captions import progress
from dashboard.figures.classify import common
from dashboard.figures.series import Series
from dashboard.figures.style import AXIS, NEUTRAL, Figure, Trace, axis, layout, packed
from engine.evaluation.classifying import Task, accuracy, choices, follow
from engine.evaluation.projection import project
from engine.models.model import Model
from engine.wording import counted


@dataclass(frozen=True)
class Answers:
    """One learner on one episode. Each list has an entry for each of its steps."""

    answers: list[list[tuple[int, str]]]  # each query's class, and how sure the learner is
    accuracies: list[float]
    places: np.ndarray | None  # [steps, support and queries, 2]


def run(model: Model, task: Task, steps: int) -> Answers:
    images, shown = np.concatenate([task.support.x, task.query.x]), len(task.support.x)
    predictions = list(follow(model, task.taught, images, steps))
    classes, chances = predictions[0].classes, [p.probabilities[shown:] for p in predictions]
    embeddings = [p.embeddings for p in predictions if p.embeddings is not None]
    return Answers(
        answers=[
            list(zip(choices(p, classes).tolist(), map(common.percent, p.max(1)), strict=True))
            for p in chances
        ],
        accuracies=[accuracy(p, classes, task.query.labels) for p in chances],
        places=project(embeddings) if embeddings else None,
    )


def picture(task: Task, runs: dict[Series, Answers], steps: int) -> dict[str, Any]:
    ways = len(task.names)
    support, query = (x.reshape(ways, -1, *x.shape[1:]) for x in (task.support.x, task.query.x))
    accuracies = {series: common.held(run.accuracies, steps + 1) for series, run in runs.items()}
    given = counted(len(task.support.x), "example")
    scored = f"{len(task.query.x)} queries"
    names = (name.replace("_", " ").replace("/character", ", character ") for name in task.names)
    marks = [mark | {"name": next(names)} for mark in common.class_marks(ways)]
    return {
        "classes": marks,
        "shots": support.shape[1],
        "queries": query.shape[1],
        # One picture: a row for each class, its support first and then its queries.
        "sprites": common.png(np.vstack([np.hstack(row) for row in np.hstack([support, query])])),
        "drawn": support.shape[-1] == 1,  # and so painted in the theme's ink
        "steps": list(range(steps + 1)),
        "learners": [
            series.legend()
            | {"answers": common.held(run.answers, steps + 1)}
            | ({} if run.places is None else _inside(task, run.places, marks, steps))
            for series, run in runs.items()
        ],
        "accuracy": common.accuracy_figure(accuracies, steps),
        "headlines": [
            common.verdict({s: row[step] for s, row in accuracies.items()}, step, given, scored)
            + progress(runs, len(task.support.x), step, steps)
            for step in range(steps + 1)
        ],
    }


def _inside(
    task: Task, places: np.ndarray, marks: list[dict[str, str]], steps: int
) -> dict[str, Any]:
    note = "Two principal components. Lettered dots are the support, small ones the queries."
    if np.allclose(places[0], places[-1], atol=1e-3):
        note += " This learner adapts without changing its embedding."
    return {"embedding": _embedding_figure(task, places, marks, steps), "note": note}


def _embedding_figure(
    task: Task, places: np.ndarray, marks: list[dict[str, str]], steps: int
) -> Figure:
    """Before adapting on the left; on the right, a frame for each step."""
    labels = np.r_[task.query.labels, task.support.labels]
    order = np.roll(np.arange(len(labels)), -len(task.support.labels))  # the support on top
    lettered = np.arange(len(labels)) >= len(task.query.labels)
    style: Trace = {
        "mode": "markers+text",
        "text": np.where(lettered, [marks[label]["letter"] for label in labels], "").tolist(),
        "textfont": {"size": 10, "weight": 700, "color": [marks[label]["ink"] for label in labels]},
        "marker": {
            "size": np.where(lettered, 17, 8).tolist(),
            "color": [marks[label]["colour"] for label in labels],
            "opacity": 0.9,
            "line": {"width": 0},
        },
    }
    at = [{"x": packed(step[order, 0]), "y": packed(step[order, 1])} for step in places]
    low, high = places.min((0, 1)) - 0.35, places.max((0, 1)) + 0.35
    box: dict[str, Any] = {"showticklabels": False, "showgrid": False, "zeroline": False}
    box |= {"showline": True, "mirror": True, "linecolor": AXIS}
    across, up = (axis(range=[float(low[i]), float(high[i])], **box) for i in (0, 1))

    def titles(step: int) -> dict[str, Any]:
        place = {"x": 0, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
        place["font"] = {"size": 12, "color": NEUTRAL}
        texts = {"x": "Before adapting", "x2": f"At step {step}"}
        return {
            "annotations": [{**place, "xref": f"{x} domain", "text": t} for x, t in texts.items()]
        }

    return {
        "data": [style | at[0], style | at[-1] | {"xaxis": "x2", "yaxis": "y2"}],
        "frames": [
            {"traces": [1], "data": [points], "layout": titles(step)}
            for step, points in enumerate(common.held(at, steps + 1))
        ],
        "layout": layout(
            margin={"l": 2, "r": 2, "t": 22, "b": 6},
            xaxis=across | {"domain": [0, 0.485]},
            xaxis2=across | {"domain": [0.515, 1], "anchor": "y2"},
            yaxis=up,
            yaxis2=up | {"anchor": "x2"},
            **titles(steps),
        ),
    }
