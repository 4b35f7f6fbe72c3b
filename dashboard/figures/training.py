"""A run's record, turned into everything that web/train.js paints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dashboard.figures.classify.common import class_marks, counted
from dashboard.figures.runs import series
from dashboard.figures.style import NEUTRAL, Figure, Trace, axis, layout, packed, translucent
from engine.evaluation.benchmarks import benchmarks
from engine.evaluation.glimpse import SCORED_TASKS, CurveGlimpse, ImageGlimpse, PlaneGlimpse
from engine.evaluation.metrics import METRICS, headline
from engine.tasks.curves import CurveFamily
from engine.training.runs import Run
from engine.training.watched import Curve

# Runs of one learner share its colour, so each run on show has a dash of its own.
DASHES = ("solid", "dot", "dash", "dashdot", "longdash", "longdashdot")
TRUTH = {"color": NEUTRAL, "width": 2, "dash": "6px,5px"}

Line = dict[str, Any]


def picture(run: Run, compared: Sequence[Run]) -> dict[str, Any]:
    shown, family, status = [run, *compared], run.recipe.tasks(), run.job.status
    lines = [
        {"color": series(each).colour, "dash": dash, "width": 2.5 if each is run else 1.8}
        for each, dash in zip(shown, DASHES, strict=False)
    ]
    length = max(each.recipe.iterations for each in shown)
    # Each learner minimises a loss of its own, so only its own runs share that chart.
    losses = [e.history.losses * (e.recipe.learner == run.recipe.learner) for e in shown]
    metric = headline(family)
    legend = [{"title": series(e).title, **line} for e, line in zip(shown, lines, strict=True)]
    caption, figure, keys = _fit(shown, lines)
    return {
        "share": 1 if status.state == "finished" else status.done / max(status.total, 1),
        "colour": lines[0]["color"],
        "legend": legend + keys,
        "charts": [
            {
                "title": caption,
                "help": "Training never sees this task; the learner adapts to it afresh each time. "
                "Any band is its 95% interval, which is calibrated only when training ends.",
                "figure": figure,
            },
            {
                "title": "Training loss",
                "help": "What this learner minimises, averaged over its latest meta-batches.",
                "figure": _course(losses, lines, length),
            },
            {
                "title": f"{METRICS[metric].title}, {benchmarks(family)[0].name}",
                "help": f"On the same {SCORED_TASKS[family.kind]} validation tasks for every run. "
                f"{METRICS[metric].better.capitalize()} is better.",
                "figure": _course(
                    [e.history.scores for e in shown], lines, length, metric == "accuracy"
                ),
            },
        ],
    }


def _course(curves: list[Curve], lines: list[Line], length: int, shares: bool = False) -> Figure:
    arrays = [np.array(curve).reshape(-1, 2).T for curve in curves]
    values = np.concatenate([y for _, y in arrays])
    # A negative log-likelihood can fall below zero, where a logarithm cannot follow.
    wide = not shares and len(values) > 0 and 0 < 10 * values.min() < values.max()
    scale: dict[str, Any] = (
        {"type": "log", "dtick": "D2" if values.max() < 300 * values.min() else 1} if wide else {}
    )
    return {
        "data": [
            _line(x, y, line | {"width": 1.8}) | {"mode": "lines" if len(x) > 1 else "markers"}
            for (x, y), line in zip(arrays, lines, strict=True)
        ],
        "layout": layout(
            margin={"l": 48, "r": 18, "t": 10, "b": 38},
            xaxis=axis("Iteration", range=[0, length], showgrid=False, nticks=5, tickformat=","),
            yaxis=axis(
                nticks=6,
                tickformat=".1~%" if shares else ".3~g",
                showticklabels=len(values) > 0,
                **scale,
            ),
        ),
    }


def _line(x: Any, y: Any, line: Line) -> Trace:
    marker = {"color": line.get("color")}
    return {"x": packed(x), "y": packed(y), "mode": "lines", "line": line, "marker": marker}


def _fit(shown: list[Run], lines: list[Line]) -> tuple[str, Figure, list[Line]]:
    """A caption, the figure, and what it adds to the legend."""
    fit, family = shown[0].history.fit, shown[0].recipe.tasks()
    if isinstance(fit, CurveGlimpse) and isinstance(family, CurveFamily):
        before = {"color": translucent(lines[0]["color"], 0.4), "width": 1.5, "dash": "solid"}
        keys = [
            {"title": "Before adapting", **before},
            {"title": "True curve", **TRUTH, "dash": "dash"},
        ]
        others = [
            _line(other.grid, other.after, line)
            for run, line in zip(shown[1:], lines[1:], strict=True)
            if isinstance(other := run.history.fit, CurveGlimpse)
        ]
        figure = _curve(fit, family, lines[0], [_line(fit.grid, fit.before, before), *others])
        return f"One fixed task, from {len(fit.x)} points", figure, keys
    if isinstance(fit, PlaneGlimpse):
        return f"One fixed task, from {counted(len(fit.points), 'point')}", _plane(fit), []
    if isinstance(fit, ImageGlimpse):
        caption = f"One fixed {fit.shots}-shot task: the probability given to each class"
        return caption, _confusion(fit, lines[0]["color"]), []
    hidden = axis(visible=False)
    return "One fixed task", {"data": [], "layout": layout(xaxis=hidden, yaxis=hidden)}, []


def _curve(fit: CurveGlimpse, family: CurveFamily, line: Line, behind: list[Trace]) -> Figure:
    band = []
    if fit.band:
        edge = _line(fit.grid + fit.grid[::-1], fit.band[0] + fit.band[1][::-1], {"width": 0})
        band = [edge | {"fill": "toself", "fillcolor": translucent(line["color"], 0.16)}]
    points = {"x": fit.x, "y": fit.y, "mode": "markers", "marker": {"size": 10}}
    low, high = family.y_range
    return {
        "data": [
            *band,
            *behind,
            _line(fit.grid, fit.truth, TRUTH),
            _line(fit.grid, fit.after, line),
            points | {"meta": {"ink": True}},
        ],
        "layout": layout(
            margin={"l": 30, "r": 8, "t": 10, "b": 24},
            xaxis=axis(range=list(family.x_range), zeroline=False),
            yaxis=axis(range=[min(low, 1.2 * min(fit.truth)), max(high, 1.2 * max(fit.truth))]),
        ),
    }


def _plane(fit: PlaneGlimpse) -> Figure:
    marks = class_marks(len(fit.probabilities))
    colours = [mark["colour"] for mark in marks]
    regions = [
        _heatmap(np.reshape(row, (len(fit.ticks), -1)).tolist(), colour, 0.45)
        | {"x": fit.ticks, "y": fit.ticks, "zsmooth": "best"}
        for row, colour in zip(fit.probabilities, colours, strict=True)
    ]
    x, y = zip(*fit.points, strict=True)
    points = {
        "x": x,
        "y": y,
        "mode": "markers+text",
        "cliponaxis": False,
        "marker": {"size": 20, "color": [colours[label] for label in fit.labels]},
        "text": [marks[label]["letter"] for label in fit.labels],
        "textfont": {"size": 11, "weight": 700, "color": [marks[i]["ink"] for i in fit.labels]},
    }
    side = axis(
        range=[fit.ticks[0], fit.ticks[-1]], constrain="domain", zeroline=False, showgrid=False
    )
    return {
        "data": [*regions, points],
        "layout": layout(xaxis=side, yaxis=side | {"scaleanchor": "x"}),
    }


def _confusion(fit: ImageGlimpse, colour: str) -> Figure:
    classes = list(range(1, len(fit.probabilities) + 1))
    cells = _heatmap(fit.probabilities, colour, 0.75) | {"x": classes, "y": classes}
    side = {"tickvals": classes, "showgrid": False, "zeroline": False, "constrain": "domain"}
    return {
        "data": [cells | {"xgap": 3, "ygap": 3, "texttemplate": "%{z:.0%}"}],
        "layout": layout(
            margin={"l": 44, "r": 8, "t": 10, "b": 44},
            xaxis=axis("Predicted class", **side),
            yaxis=axis("True class", autorange="reversed", scaleanchor="x", **side),
        ),
    }


def _heatmap(z: list[list[float]], colour: str, opacity: float) -> Trace:
    scale = [[0, translucent(colour, 0.02)], [1, translucent(colour, opacity)]]
    return {
        "type": "heatmap",
        "z": z,
        "zmin": 0,
        "zmax": 1,
        "colorscale": scale,
        "showscale": False,
    }
