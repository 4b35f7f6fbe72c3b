"""The controls that Classify's views share."""

from typing import Any

import streamlit as st

from dashboard.figures import tracks
from dashboard.live.page import field
from dashboard.live.state import SceneState
from dashboard.views.classify.scenes import MOST_STEPS, tracks_of


def choose_track(state: SceneState[Any]) -> None:
    """Offer the tracks. The control is shown even where there is only one, to name it."""
    st.segmented_control(
        "Track",
        list(dict.fromkeys([*tracks_of(state.scene.owner), state.scene.track])),
        format_func=lambda track: tracks.TRACKS[track].title,
        required=True,
        width="stretch",
        help=tracks.HELP,
        **field(state, "track"),
    )


def choose_steps(state: SceneState[Any]) -> None:
    """Offer the number of steps."""
    help = "Gradient steps, or for some learners turns at reading. The rest need one pass."
    st.slider("Steps", 1, MOST_STEPS, help=help, **field(state, "steps"))
