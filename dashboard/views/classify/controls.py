"""The controls that the three views share."""

from typing import Any

import streamlit as st

from dashboard import models, sidebar
from dashboard.figures import tracks
from dashboard.sidebar import Models
from engine.recipes.schema import Track

MOST_STEPS = 20
MOST_LEARNERS = {"plane": 8, "sketch": 16, "episodes": 16}
USUAL = {"circles": ("maml", "finetune", "platipus")}
USUAL_ELSEWHERE = ("maml", "finetune", "np", "protonet")  # the last stands in for a missing one
SHOWN_AT_FIRST = 3


def kept(name: str) -> dict[str, Any]:
    """Arguments that make a widget keep its value while the viewer is on another view or page."""
    return {"key": f"classify-{name}", "persist_state": "session"}


def put_first(view: str, name: str) -> None:
    family, track = name.partition("/")[0], models.cards()[name].recipe.track
    others = [other for other in _usual(family, track) if other != name]
    st.session_state[_key(view, family, track)] = [name, *others]
    if track:
        st.session_state[f"classify-track-{family}"] = track


def choose_track(family: str) -> Track | None:
    """Sketch and Episodes share the choice. It is shown even where there is only one track."""
    offered = tracks.tracks_of(models.cards()[name] for name in models.names(family))
    if not offered:
        return None
    widget = kept(f"track-{family}")
    known = st.session_state.get(widget["key"]) in offered
    return st.segmented_control(
        "Track",
        offered,
        default=None if known else offered[0],
        format_func=lambda track: tracks.TRACKS[track].title,
        required=True,
        width="stretch",
        help=tracks.HELP,
        **widget,
    )


def choose_learners(view: str, family: str, track: Track | None = None) -> Models:
    key, usual = _key(view, family, track), _usual(family, track)
    return sidebar.choose_learners(key, family, usual, MOST_LEARNERS[view], track)


def choose_steps(view: str, default: int) -> int:
    help = "Gradient steps, or for some learners turns at reading. The rest need one pass."
    return st.slider("Steps", 1, MOST_STEPS, default, help=help, **kept(f"{view}-steps"))


def _key(view: str, family: str, track: Track | None) -> str:
    return f"classify-{view}-{family}" + f"-{track}" * (track == "pretrained")


def _usual(family: str, track: Track | None) -> list[str]:
    return models.on_track(family, USUAL.get(family, USUAL_ELSEWHERE), track)[:SHOWN_AT_FIRST]
