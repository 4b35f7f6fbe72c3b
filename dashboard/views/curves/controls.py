"""The sidebar and the presets. Each widget shows one field of the scene and changes it."""

import streamlit as st

from dashboard.live import controls
from dashboard.live.page import field
from dashboard.live.state import SceneState
from dashboard.ui.widgets import attempt, bound
from dashboard.views.curves import scene as limits
from dashboard.views.curves.presets import PRESETS, has_own_sketch, wrong_family
from dashboard.views.curves.scene import CurvesScene
from engine.tasks.family import Parameter

State = SceneState[CurvesScene]


def show(state: State) -> None:
    """Draw the sidebar."""
    here = f"The kind of curve to learn. Here: {state.scene.curves.description}"
    controls.choose_family(state, help=here)
    controls.choose_learners(state)
    st.slider(
        "Shots",
        0,
        limits.MAX_SHOTS,
        help="How many points to sample from the true curve. They replace any that you placed, "
        "which Undo brings back.",
        **field(state, "shots"),
    )
    st.slider(
        "Steps",
        0,
        limits.MAX_STEPS,
        help="Gradient steps on the points. Beside a gradient learner, SNAIL spreads its reading "
        "over them. Neural processes need only one pass.",
        **field(state, "steps"),
    )
    controls.next_task(state, "New task")
    _uncertainty(state)
    with st.expander("This task", key="curves-task", on_change="rerun") as panel:
        if panel.open:
            _task(state)


def presets(state: State) -> None:
    """Draw the presets under the chart, where they stay at hand in presenter mode."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Try", width="content")
        for title, preset in PRESETS.items():
            replaces = preset is wrong_family and has_own_sketch(state.scene)
            st.button(
                title,
                size="small",
                help="This would replace your curve. Take a new task first." if replaces else None,
                disabled=replaces,
                on_click=attempt,
                args=(state.apply, preset),
            )


def _uncertainty(state: State) -> None:
    st.segmented_control(
        "Bands",
        limits.LEVELS,
        selection_mode="multi",
        format_func="{}%".format,
        width="stretch",
        help="A 95% band should hold 95 of 100 new values. Its edges are the quantiles of the "
        "learner's own predictive distribution.",
        **field(state, "bands", list(state.scene.bands)),
    )
    st.segmented_control(
        "Bands are for",
        [True, False],
        required=True,
        format_func=lambda observed: "New point" if observed else "Curve itself",
        label_visibility="collapsed",
        width="stretch",
        disabled=not state.scene.bands,
        **field(state, "observed"),
    )
    st.toggle(
        "Sampled functions",
        help="Whole curves that a learner finds plausible, given the points.",
        **field(state, "samples"),
    )
    st.toggle("Side by side", **field(state, "panels"))


def _task(state: State) -> None:
    scene = state.scene
    st.toggle("Show the true curve", **field(state, "truth"))
    values, in_use = scene.sampled.values, () if scene.sketch else scene.sampled.in_use
    for parameter in scene.curves.parameters:
        if parameter.name in in_use:
            _parameter(state, parameter, values[parameter.name])
    st.slider(
        "Noise",
        0.0,
        limits.MAX_NOISE,
        step=0.01,
        help="The standard deviation of the error in each sampled point. Points that you placed "
        "stay where they are.",
        **field(state, "noise", scene.noise_level),
    )
    controls.choose_seed(state)


def _parameter(state: State, parameter: Parameter, value: float) -> None:
    def apply(choice: float) -> None:
        state.change(task=tuple((dict(state.scene.task) | {parameter.name: choice}).items()))

    name = f"curves-{state.scene.family}-{parameter.name}"
    if parameter.options:
        st.segmented_control(
            parameter.label,
            range(len(parameter.options)),
            required=True,
            format_func=lambda index: parameter.options[index],
            width="stretch",
            **bound(name, int(value), apply),
        )
    else:
        # A link may set a value that training never saw; the slider stretches to hold it.
        value = round(value, 2)
        low, high = min(parameter.low, value), max(round(parameter.high, 2), value)
        st.slider(parameter.label, low, high, step=0.01, **bound(name, value, apply))
