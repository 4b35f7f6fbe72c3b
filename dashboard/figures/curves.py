"""The Curves page's chart, and the chart of error by step beside it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.figures.series import Series
from dashboard.figures.style import NEUTRAL, Figure, Trace, axis, layout, packed, translucent
from engine.evaluation.answers import Answer, Question

LABEL_WIDTH = 112
LABEL_GAP = 0.042  # of the axis's height
OUTSIDE = "rgba(135,141,150,0.1)"

Results = dict[Series, list[Answer]]  # each learner's answer at each step on show


@dataclass(frozen=True)
class View:
    y_range: tuple[float, float]
    panels: bool = False
    suggestion: tuple[Series, float] | None = None  # who would measure where


def hosts(learners: Sequence[Series], panels: bool) -> list[list[Series]]:
    """The learners in each panel. The Bayes reference joins every one."""
    rivals = [series for series in learners if not series.reference]
    if not panels or len(rivals) < 2:
        return [list(learners)]
    return [[rival, *(series for series in learners if series.reference)] for rival in rivals]


def curves_figure(question: Question, results: Results, steps: Sequence[int], view: View) -> Figure:
    """The last step, with a frame for each step that holds only what differs from the last."""
    groups = hosts(list(results), view.panels)

    def traces(frame: int) -> list[Trace]:
        shown = {series: answers[frame] for series, answers in results.items()}
        return [
            trace | _placed(index, trace, groups)
            for index, group in enumerate(groups)
            for trace in _panel(question, {series: shown[series] for series in group}, view)
        ] + ([_labels(question, shown, view)] if len(groups) == 1 else [])

    last = traces(-1)
    figure = {"data": last, "layout": _layout(question, groups, view)}
    if len(steps) > 1:
        figure["frames"] = [_frame(step, traces(i), last) for i, step in enumerate(steps)]
    return figure


def errors_figure(results: Results, steps: Sequence[int]) -> Figure:
    """Error against steps on a logarithmic axis, with a frame that marks each step."""
    errors = np.array([[answer.error for answer in row] for row in results.values()], float)
    errors = np.where(np.isfinite(errors), errors.clip(1e-6), np.nan)
    powers = np.log10([np.nanmin(errors, initial=1), np.nanmax(errors, initial=0.1)])
    low, high = math.floor(powers[0]), math.ceil(powers[1] + 1e-9)
    ticks = 10.0 ** np.arange(low, high + 1, math.ceil((high - low) / 5))
    lines = [
        {"x": list(steps), "y": packed(row), "mode": "lines", "line": series.line(2)}
        for series, row in zip(results, errors, strict=True)
    ]
    dots = [{"x": [step] * len(errors), "y": packed(errors[:, i])} for i, step in enumerate(steps)]
    marker = {"color": [series.colour for series in results], "size": 7}
    return {
        "data": [*lines, {"mode": "markers", "marker": marker, "cliponaxis": False, **dots[-1]}],
        "frames": [{"traces": [len(lines)], "data": [dot]} for dot in dots],
        "layout": layout(
            margin={"l": 46, "r": 10, "t": 12, "b": 22},
            xaxis=axis(
                range=[0, steps[-1]],
                tickvals=sorted({0, steps[-1] // 2, steps[-1]}),
                showgrid=False,
            ),
            yaxis=axis(
                type="log",
                range=[low - 0.1, high + 0.1],
                tickvals=ticks.tolist(),
                ticktext=[f"{tick:g}" for tick in ticks],
            ),
        ),
    }


def _panel(question: Question, shown: dict[Series, Answer], view: View) -> Iterator[Trace]:
    """From back to front: bands, sampled functions, the truth, means and points."""
    grid = question.grid
    crowded = sum(bool(a.bands) and not series.reference for series, a in shown.items()) > 1
    for series, answer in shown.items():
        for level, (lower, upper) in answer.bands.items():
            name = f"{series.title}, {level:.0%} band"
            band = _line(np.r_[grid, grid[::-1]], np.r_[lower, upper[::-1]], {"width": 0})
            if series.reference:
                band["line"] = {"color": series.colour, "width": 1.2, "dash": "dot"}
            else:
                shade = translucent(series.colour, 0.11 if crowded else 0.18)
                band |= {"fill": "toself", "fillcolor": shade}
            yield band | {"meta": {"series": [f"{name}, lower", f"{name}, upper"]}}
        if question.samples and not (series.reference and len(shown) > 1 and view.panels):
            yield _samples(grid, series, answer.samples)
    if question.truth is not None:
        truth = _line(grid, question.truth, {"color": NEUTRAL, "width": 2, "dash": "6px,5px"})
        yield truth | _named("True curve")
    for series, answer in shown.items():
        line = series.line(1.5 if series.reference else 2.5)
        yield _line(grid, answer.mean, line) | _named(series.title)
    if view.suggestion and view.suggestion[0] in shown:
        guide, x = view.suggestion
        yield _line([x, x], view.y_range, {"color": guide.colour, "width": 1.5, "dash": "2px,3px"})
    yield {
        "x": packed(question.x),
        "y": packed(question.y),
        "mode": "markers",
        "marker": {"size": 10},
        **_named("Points", handles=True, ink=True),
    }


def _line(x: Any, y: Any, line: dict[str, Any]) -> Trace:
    return {"x": packed(x), "y": packed(y), "mode": "lines", "line": line, "showlegend": False}


def _named(name: str, **meta: bool) -> Trace:
    return {"name": name, "showlegend": True, "meta": {"series": [name], **meta}}


def _samples(grid: np.ndarray, series: Series, samples: np.ndarray | None) -> Trace:
    """All of a learner's functions in one trace, since Plotly's cost is by the trace."""
    if samples is None:
        samples = np.empty((0, len(grid)))
    x = np.tile(np.r_[grid, np.nan], len(samples))
    y = np.pad(samples, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    names = [f"{series.title}, sample {i + 1}" for i in range(len(samples))]
    line = {"color": translucent(series.colour, 0.42), "width": 1}
    return _line(x, y, line) | {"meta": {"series": names}}


def _placed(panel: int, trace: Trace, groups: list[list[Series]]) -> Trace:
    """Put a trace in its panel. What every panel repeats gets one entry in an export's legend."""
    if panel == 0:
        return {}
    own = trace.get("name") == groups[panel][0].title
    return {"xaxis": f"x{panel + 1}", "yaxis": f"y{panel + 1}", "showlegend": own}


def _labels(question: Question, shown: dict[Series, Answer], view: View) -> Trace:
    """Each curve's name at its right end, nudged apart."""
    ends = [(answer.mean[-1], series.title, series.colour) for series, answer in shown.items()]
    if question.truth is not None and not np.isnan(question.truth[-1]):
        ends.append((question.truth[-1], "True curve", NEUTRAL))
    ends = sorted((float(np.nan_to_num(y)), *rest) for y, *rest in ends)
    low, high = view.y_range
    gap = LABEL_GAP * (high - low)
    room = gap * np.arange(len(ends))
    wanted = np.clip([end[0] for end in ends], low, high) - room
    # Halfway between pushing collisions up and pushing them down.
    spread = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
    return {
        "x": [float(question.grid[-1])] * len(ends),
        "y": packed(spread.clip(low + gap / 2, high - gap * len(ends)) + room),
        "text": [f"\N{NO-BREAK SPACE}{_shortened(end[1])}" for end in ends],
        "textfont": {"color": [end[2] for end in ends], "size": 13, "weight": 600},
        "mode": "text",
        "textposition": "middle right",
        "cliponaxis": False,
        "showlegend": False,
    }


def _shortened(title: str) -> str:
    return title if len(title) <= 17 else f"{title[:16]}…"


def _frame(step: int, traces: list[Trace], last: list[Trace]) -> dict[str, Any]:
    changes = {
        index: {key: value for key, value in trace.items() if value != final[key]}
        for index, (trace, final) in enumerate(zip(traces, last, strict=True))
        if trace != final
    }
    return {"name": str(step), "traces": list(changes), "data": list(changes.values())}


def _layout(question: Question, groups: list[list[Series]], view: View) -> dict[str, Any]:
    left, right = float(question.grid[0]), float(question.grid[-1])
    result = layout(shapes=[], annotations=[])
    for index, group in enumerate(groups):
        suffix = str(index + 1) if index else ""
        result[f"xaxis{suffix}"] = axis(range=[left, right], zeroline=False)
        result[f"yaxis{suffix}"] = axis(range=list(view.y_range))
        place = {"xref": f"x{suffix}", "yref": f"y{suffix} domain"}
        result["shapes"] += [
            {"type": "rect", "x0": x0, "x1": x1, "y0": 0, "y1": 1, "layer": "below", **place}
            | {"fillcolor": OUTSIDE, "line": {"width": 0}}
            for x0, x1 in ((left, question.scored[0]), (question.scored[1], right))
        ]
        if len(groups) > 1:
            font = {"color": group[0].colour, "size": 14, "weight": 600}
            title = {"text": group[0].title, "font": font, "x": left, "y": 1, "showarrow": False}
            result["annotations"].append(title | place | {"xanchor": "left", "yanchor": "bottom"})
    if len(groups) == 1:
        margin = {"l": 30, "r": LABEL_WIDTH, "t": 6, "b": 24}
        note = {"text": "outside the training range", "font": {"color": NEUTRAL, "size": 11}}
        note |= {"x": left, "y": 0.01, "yref": "paper", "textangle": -90, "showarrow": False}
        result["annotations"].append(note | {"xanchor": "left", "yanchor": "bottom"})
        # A phone has no room for labels; the scores below the chart name the colours.
        return result | {"margin": margin, "meta": {"narrow": {"margin": margin | {"r": 2}}}}
    columns = len(groups) if len(groups) < 4 else math.ceil(len(groups) / 2)
    grid = {"rows": math.ceil(len(groups) / columns), "columns": columns, "pattern": "independent"}
    margin = {"l": 30, "r": 4, "t": 26, "b": 24}
    return result | {"margin": margin, "grid": grid | {"xgap": 0.13, "ygap": 0.24}}
