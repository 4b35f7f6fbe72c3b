"""Curves on the visitor's own table: a held-out task, or a new one that they type in."""

from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import access, pins
from dashboard.components.bridge import mount, receive
from dashboard.figures.series import Series
from dashboard.figures.your_data.task import input_axis, still, task_picture
from dashboard.report import Section
from dashboard.scene import MAX_POINTS, MAX_SHOTS
from dashboard.tags import colour_tags
from dashboard.views.curves.controls import bound
from dashboard.views.curves.state import OWN
from engine.errors import FewsightError
from engine.fitting.explore import Slice
from engine.fitting.fit import Fit
from engine.fitting.plan import METHODS
from engine.models.encoding.values import answer_table
from engine.tables import as_csv
from engine.tables.cells import DAY, EPOCH

CHART = "own-chart"


@dataclass
class _Scene:
    """Never written to the address: a link would carry the visitor's values away."""

    task: Slice
    methods: list[str]
    shots: int
    draw: int = 0
    panels: bool = False
    # Streamlit keeps a table's edits apart from the rows they began with, so those hold still.
    sheet: tuple[str, np.ndarray] = field(init=False)

    def place(self, points: np.ndarray) -> None:
        self.task, self.sheet = replace(self.task, points=points), (uuid4().hex, points)

    def pick(self, task: int | None) -> None:
        fit = self.task.fit
        rows = np.column_stack(fit.collection.task(task or 0))
        self.task = replace(self.task, task=task)
        self.place(rows[:0] if task is None else rows[fit.support(task, self.shots, self.draw)])


def open_fit(fit: Fit) -> None:
    """Have the Curves page show this fit."""
    verdict, nothing = fit.verdict, np.empty((0, 0))
    methods = list(dict.fromkeys([verdict.method, fit.trial.meta, verdict.rival]))
    scene = st.session_state[OWN] = _Scene(Slice(fit, None, nothing), methods, verdict.plan.shots)
    scene.pick(int(fit.trial.held_out[0]))


def close() -> None:
    st.session_state.pop(OWN, None)


def show() -> None:
    scene: _Scene = st.session_state[OWN]
    with st.sidebar:
        _controls(scene)
    _chart(scene)


def _controls(scene: _Scene) -> None:
    fit = scene.task.fit

    def resample(**changes: int) -> None:
        vars(scene).update(changes)
        scene.pick(scene.task.task)

    st.selectbox(
        "Task",
        [-1, *fit.held_out.values()],
        format_func=lambda task: fit.collection.names[task] if task >= 0 else "(a new task)",
        help="These tasks were held out: no method was trained on them.",
        **bound(
            "own-task",
            -1 if scene.task.task is None else scene.task.task,
            lambda task: scene.pick(task if task >= 0 else None),
        ),
    )
    st.multiselect(
        "Methods",
        METHODS,
        format_func=lambda name: Series.of(name).title,
        wrap=True,
        **bound("learners", scene.methods, lambda names: setattr(scene, "methods", names)),
    )
    colour_tags("curves-learners", scene.methods)
    if scene.task.task is not None:
        shots = bound("own-shots", scene.shots, lambda shots: resample(shots=shots))
        st.slider("Rows shown", 0, min(int(fit.collection.lengths.max()), MAX_SHOTS), **shots)
        if not fit.verdict.plan.forecast:
            again = {"draw": scene.draw + 1}
            st.button("Other rows", width="stretch", on_click=resample, kwargs=again)
    panels = bound("panels", scene.panels, lambda panels: setattr(scene, "panels", panels))
    st.toggle("Side by side", **panels)
    st.button("Back to the examples", type="tertiary", icon=":material/arrow_back:", on_click=close)


@st.fragment
def _chart(scene: _Scene) -> None:
    match receive(CHART):
        case {"action": "points", "points": [*points]} if len(points) <= MAX_POINTS:
            scene.place(_from_chart(scene.task, points))
        case {"action": "clear"}:
            scene.place(scene.task.points[:0])
    chart = st.container()
    with st.expander("Table of points", expanded=scene.task.task is None):
        _sheet(scene)
    with chart:
        try:
            picture = task_picture(scene.task, scene.methods, scene.panels)
            mount("own-curves", picture, key=CHART)
            pins.offer(Section(title=picture["readings"][-1]["headline"], figure=still(picture)))
        except FewsightError as error:
            access.fail(error)


def _from_chart(task: Slice, points: list[Any]) -> np.ndarray:
    """A point is [x, y, other inputs...]; a new one has only the first two."""
    origin, rows = input_axis(task).origin, []
    for x, y, *others in points:
        typical = task.completed(np.array([x + origin]))[0, 1:]
        rows.append([x + origin, *(others or typical), y])
    return np.array(rows, float).reshape(-1, task.points.shape[1])


def _sheet(scene: _Scene) -> None:
    fit, (key, start) = scene.task.fit, scene.sheet
    columns = {str(i): c for i, c in enumerate([*fit.description.inputs, fit.description.target])}
    dated = [name for name, column in columns.items() if column.date]
    if key not in st.session_state:  # it was off the page, so its edits are gone
        start = scene.task.points
        scene.sheet = key, start
    table = pd.DataFrame(start, columns=list(columns))
    for name in dated:
        table[name] = (EPOCH + table[name] * DAY).dt.round("s").dt.tz_localize(None)
    st.caption("Type or paste the points of a task. A row counts once all its cells are filled.")
    edited = st.data_editor(
        table,
        key=key,
        num_rows="dynamic",
        column_config={name: column.name for name, column in columns.items()},
        width=180 * len(columns),
        alt="The support points",
    )
    if not edited.equals(table):
        for name in dated:
            edited[name] = (pd.to_datetime(edited[name], utc=True) - EPOCH) / DAY
        start = edited.dropna().to_numpy(float)[:MAX_POINTS]
    task = scene.task = replace(scene.task, points=start)
    if scene.methods:
        st.download_button(
            f"Predictions of {Series.of(scene.methods[0]).title}",
            lambda: _predictions(task, scene.methods[0]),
            "fewsight-predictions.csv",
            icon=":material/download:",
            on_click="ignore",
        )


def _predictions(task: Slice, method: str) -> bytes:
    x = task.asked
    adapted = task.fit.trial.models[method].adapt(task.points[:, :-1], task.points[:, -1])
    table = answer_table(task.fit.description.inputs, x, adapted.predict(x))
    return as_csv(table).encode("utf-8-sig")
