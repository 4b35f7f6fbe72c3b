"""The layout of the Sketch view."""

import streamlit as st

from dashboard.figures import tracks
from dashboard.live import controls, page
from dashboard.live.state import SceneState
from dashboard.live.view import LiveView
from dashboard.views.classify.controls import choose_track
from dashboard.views.classify.sketch.compute import compute
from dashboard.views.classify.sketch.figures import picture
from dashboard.views.classify.sketch.scene import SketchScene

VIEW = LiveView(SketchScene, compute, picture)


def show(state: SceneState[SketchScene]) -> None:
    """Draw the view."""
    chosen = state.scene.inputs()
    page.show_problems(state, chosen.problems)
    with st.sidebar:
        choose_track(state)
        controls.choose_learners(state)
        st.caption("These models were trained on Omniglot's alphabets, never on your symbols.")
    if not chosen:
        return controls.instead_of_chart(state)
    page.chart(state, VIEW)
    st.caption(tracks.sentence(state.scene.track))
    controls.explain(
        chosen,
        "Each drawing is centred, scaled and stroked to look like an Omniglot character of "
        "28 by 28 pixels. Every learner adapts to your symbols once, with its usual number of "
        "steps, and then answers each query without adapting again.",
    )
