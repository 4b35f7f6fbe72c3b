"""A preview of the user's table, and charts of how the methods compare on the user's data."""

from collections.abc import Mapping, Sequence

import numpy as np

from dashboard.figures.axes import InputAxis, label, origin
from dashboard.figures.series import Series
from dashboard.figures.style import NEUTRAL, Figure, axis, layout, packed, translucent
from engine.evaluation.statistics import Estimate
from engine.fitting.collection import Collection
from engine.fitting.labelling import Labelling
from engine.fitting.plan import METHODS, PLAIN
from engine.fitting.verdict import Verdict, figure

SHOWN_TASKS, SHOWN_ROWS = 80, 400
# Margins are fixed: Plotly redraws automatic ones a moment later, when the chart may be gone.
MARGIN = {"l": 58, "r": 8, "t": 8, "b": 42, "autoexpand": False}
LEGEND = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"}
ACCENT = "#5a86b8"


def preview_figure(collection: Collection) -> Figure:
    """Draw some tasks against the first input, highlighting one to show what a task is."""
    x = collection.x[:, 0]
    date = collection.dates[0]
    across = InputAxis(collection.layout.x[0], date, x.min(), x.max(), origin(x, date))
    tasks = np.unique(np.linspace(0, len(collection.names) - 1, SHOWN_TASKS).astype(int))
    parts = []
    for task in tasks:
        inputs, y = collection.task(task)
        rows = np.c_[inputs[:, 0] - across.origin, y][:: -(-len(y) // SHOWN_ROWS)]
        parts.append(np.r_[rows, [[np.nan, np.nan]]])
    # Against one of several inputs, a task is a cloud rather than a line.
    mode = "lines" if collection.x.shape[1] == 1 else "markers"

    def trace(rows: np.ndarray, colour: str, size: float) -> dict:
        style = {"line": {"color": colour, "width": size}, "marker": {"color": colour, "size": 5}}
        return {"x": packed(rows[:, 0]), "y": packed(rows[:, 1]), "showlegend": False, **style}

    middle = len(tasks) // 2
    name = f"One task: {label(collection.names[tasks[middle]])}"
    return {
        "data": [
            trace(np.concatenate(parts), translucent(NEUTRAL, 0.35), 1) | {"mode": mode},
            trace(parts[middle], ACCENT, 2.5)
            | {"mode": "lines+markers" if mode == "lines" else mode}
            | {"name": name, "showlegend": True},
        ],
        "layout": layout(
            margin=MARGIN | {"t": 30},
            showlegend=True,
            legend=LEGEND,
            xaxis=across.layout(),
            yaxis=axis(label(collection.layout.y), zeroline=False),
        ),
    }


def _ranking(
    rows: Sequence[tuple[str, str, Estimate, bool]], texts: Sequence[str], x_axis: dict
) -> Figure:
    """Draw a dot and its interval for each row, the first on top.

    A row is (title, colour, estimate, filled). Where `filled` is false, the dot is a diamond.
    """
    data = [
        {
            "x": [estimate.value],
            "y": [title],
            "mode": "markers+text",
            "text": [text],
            "textposition": "top center",
            "textfont": {"size": 12},
            "marker": {"color": colour, "size": 10, "symbol": "circle" if filled else "diamond"},
            "error_x": {
                "array": [estimate.high - estimate.value],
                "arrayminus": [estimate.value - estimate.low],
                "color": colour,
                "width": 0,
            },
            "cliponaxis": False,
            "name": title,
            "meta": {"series": [title]},
            "showlegend": False,
        }
        for (title, colour, estimate, filled), text in zip(rows, texts, strict=True)
        if np.isfinite(estimate).all()
    ]
    return {"data": data, "layout": _rows_layout([row[0] for row in rows], x_axis)}


def _rows_layout(titles: Sequence[str], x_axis: dict) -> dict:
    names = axis(type="category", categoryarray=list(titles), range=[len(titles) - 0.5, -0.8])
    names |= {"tickfont": {"size": 13}, "showgrid": False}
    margin = MARGIN | {"l": 16 + 6.5 * max(map(len, titles)), "r": 16}
    return layout(margin=margin, xaxis=x_axis, yaxis=names)


def standings_figure(verdict: Verdict) -> Figure:
    """Draw each method's held-out error with its interval, best first."""
    ranked = sorted(verdict.standings.items(), key=lambda pair: pair[1].error.value)
    rows = [
        (Series.of(name).title, Series.of(name).colour, standing.error, name not in PLAIN)
        for name, standing in ranked
    ]
    title = f"Error in {label(verdict.target)} (RMSE)"
    return _ranking(rows, [figure(row[2].value) for row in rows], axis(title, rangemode="tozero"))


def accuracy_figure(comparison: Labelling) -> Figure:
    """Draw each method's accuracy with its interval, and a dotted line at chance."""
    rows = [
        (each.title, Series.of(each.learner).colour, each.accuracy, each.backbone == "Conv4")
        for each in comparison.ranking
    ]
    x_axis = axis("Accuracy", range=[0, 1.03], tickformat=".0%")
    result = _ranking(rows, [f"{row[2].value:.0%}" for row in rows], x_axis)
    chance = {"type": "line", "x0": 1 / comparison.ways, "x1": 1 / comparison.ways}
    place = {"yref": "paper", "y0": 0, "y1": 1, "line": {"color": NEUTRAL, "dash": "dot"}}
    result["layout"]["shapes"] = [chance | place]
    return result


def labels_figure(verdict: Verdict) -> Figure:
    """Draw error against labels for a meta-learner and its plain rival.

    The horizontal gap between the lines is the number of labels saved.
    """
    meta = min(set(METHODS) - set(PLAIN), key=lambda name: verdict.standings[name].error.value)
    shown = dict.fromkeys([meta if verdict.method in PLAIN else verdict.method, verdict.rival])
    data = [
        {
            "x": list(verdict.shot_counts),
            "y": packed(verdict.standings[name].by_shots),
            "mode": "lines+markers",
            "line": Series.of(name).line(),
            "name": Series.of(name).title,
            "meta": {"series": [Series.of(name).title]},
        }
        for name in shown
    ]
    return {
        "data": data,
        "layout": layout(
            margin=MARGIN | {"t": 30},
            showlegend=True,
            legend=LEGEND,
            xaxis=axis("Labelled rows of the new task", tickvals=list(verdict.shot_counts)),
            yaxis=axis("Error (RMSE)", rangemode="tozero"),
        ),
    }


def progress_figure(errors: Mapping[str, Sequence[float]], target: str) -> Figure:
    """Draw each method's validation error on the folds that have been scored so far."""
    data = [
        {
            "x": packed(values),
            "y": [Series.of(name).title] * len(values),
            "mode": "markers",
            "marker": {"color": translucent(Series.of(name).colour, 0.7), "size": 10},
            "showlegend": False,
        }
        for name, values in errors.items()
    ]
    x_axis = axis(f"Validation error in {label(target)} (RMSE)", rangemode="tozero")
    return {"data": data, "layout": _rows_layout([Series.of(n).title for n in METHODS], x_axis)}
