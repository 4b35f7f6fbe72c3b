"""The Classify page: few-shot classification on the plane, on sketches and on images."""

import streamlit as st

from dashboard import models
from dashboard.text import plain
from dashboard.views.classify import controls, episodes, plane, sketch
from engine.tasks import FAMILIES

VIEWS = {"Plane": plane.show, "Sketch": sketch.show, "Episodes": episodes.show}


def show() -> None:
    """Draw the page."""
    linked = st.query_params.get("view")
    st.session_state.setdefault("classify-view", linked if linked in VIEWS else "Plane")
    problem = _open_model(st.query_params.pop("model")) if "model" in st.query_params else None
    with st.container(key="classify-top"):
        if problem:
            st.warning(plain(problem), icon=":material/warning:")
        view = st.segmented_control(
            "View",
            list(VIEWS),
            required=True,
            label_visibility="collapsed",
            **controls.kept("view"),
        )
    st.query_params["view"] = view
    VIEWS[view]()


def _open_model(name: str) -> str | None:
    """Show the model that a link names, beside the usual ones; or else say why not."""
    family = FAMILIES.get(name.partition("/")[0])
    if name not in models.cards() or family is None or family.kind == "curve":
        return f"There is no classifier called {name[:80]!r} on this machine."
    view = "Plane" if family.kind == "plane" else "Episodes"
    st.session_state["classify-view"] = view
    st.session_state[f"classify-{view.lower()}-family"] = family.name
    controls.put_first(view.lower(), name)
    return None
