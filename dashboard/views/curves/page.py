"""The layout of the Curves page."""

from typing import Any

import streamlit as st

from dashboard.live import page
from dashboard.live.state import SceneState
from dashboard.live.view import LiveView
from dashboard.views.curves import compute, controls, details, rivals
from dashboard.views.curves.figures.picture import picture
from dashboard.views.curves.own.scene import OwnScene
from dashboard.views.curves.scene import CurvesScene

VIEW = LiveView(CurvesScene, compute.compute, picture, compute.cost, stepwise=True)


def show() -> None:
    """Draw the page."""
    state: SceneState[Any] = page.open_view([CurvesScene, OwnScene])
    if state.kind is OwnScene:
        from dashboard.views.curves.own import page as own  # the first view can spare its pandas

        own.show(state)
        return
    models = state.scene.inputs()
    page.show_problems(state, models.problems)
    with st.sidebar:
        controls.show(state)
    page.chart(state, VIEW)
    controls.presets(state)
    rivals.show(state, models)
    details.show(state, models)
