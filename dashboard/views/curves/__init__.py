"""The Curves page: several learners answer the same few points, live."""

import streamlit as st

from dashboard.text import plain
from dashboard.views.curves import chart, controls, details, state


def show() -> None:
    """Draw the page."""
    state.follow_link()
    with st.sidebar:
        controls.show(state.scene())
    # Always present, so that a message does not move the chart to a new place and remount it.
    with st.container(key="curves-problems"):
        for problem in [*state.take_problems(), *state.chosen().problems]:
            st.warning(plain(problem), icon=":material/warning:")
    state.publish()
    chart.show()
    details.show(state.scene(), state.chosen().models)
