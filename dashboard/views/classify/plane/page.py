"""The layout of the Plane view."""

import streamlit as st

from dashboard.live import controls, page
from dashboard.live.page import field
from dashboard.live.state import SceneState
from dashboard.live.view import LiveView
from dashboard.views.classify.controls import choose_steps
from dashboard.views.classify.plane import compute, figures
from dashboard.views.classify.plane.scene import MOST_CLASSES, MOST_SHOTS, PlaneScene

VIEW = LiveView(PlaneScene, compute.compute, figures.picture, compute.cost, stepwise=True)

State = SceneState[PlaneScene]


def show(state: State) -> None:
    """Draw the view."""
    scene, chosen = state.scene, state.scene.inputs()
    page.show_problems(state, chosen.problems)
    with st.sidebar:
        first = PlaneScene.model_fields["family"].default
        controls.choose_family(state, sorted(scene.FAMILIES, key=lambda name: name != first))
        controls.choose_learners(state)
        if not scene.scored:
            _choose_size(state)
        choose_steps(state)
        controls.choose_task(state, "New task")
    if not chosen:
        return controls.instead_of_chart(state)
    page.chart(state, VIEW)
    _table(state)
    controls.explain(chosen, f"**{scene.title}.** {scene.tasks.description}")


def _choose_size(state: State) -> None:
    help = "Changing this samples new points. Undo brings yours back."
    if state.scene.tasks.labels:
        st.slider("Points", 1, MOST_SHOTS, help=help, **field(state, "shots"))
    else:
        st.slider("Classes", 2, MOST_CLASSES, help=help, **field(state, "ways"))
        st.slider("Points of each class", 1, MOST_SHOTS, help=help, **field(state, "shots"))


def _table(state: State) -> None:
    panel = st.expander("Table of points", key="plane-table", on_change="rerun")
    if not panel.open:
        return
    from dashboard.ui.point_table import Column, point_table  # the view can spare its pandas

    names = [mark["name"] for mark in figures.class_marks(state.scene)]
    with panel:
        point_table(
            "plane",
            [Column("x"), Column("y"), Column("class", options=names)],
            lambda: state.scene.listed(),
            lambda rows: state.change(points=rows.tolist()),
        )
