"""The live chart: a fragment that answers the pointer without redrawing the page."""

from typing import Any

import streamlit as st

from dashboard.components.bridge import mount, receive
from dashboard.figures import picture
from dashboard.figures.picture import Models
from dashboard.scene import Scene
from dashboard.views.curves import state
from engine.errors import FewsightError
from engine.tasks.drawn import knots_of

KEY = "curves-chart"


@st.fragment
def show() -> None:
    message = receive(KEY)
    if message:
        _apply(message)
        if not message.get("live"):
            st.rerun()  # The address, the sidebar and the tabs all follow the scene.
    scene, models = state.scene(), state.chosen().models
    if message:
        data = picture.one_step(scene, models)
    else:
        digests = [model.card.digest for model in models.values()]
        data = _every_step(scene.changed(step=None).link(), digests, models)
    mount("curves", data | {"step": scene.step, "undoable": state.undoable()}, key=KEY)


@st.cache_resource(max_entries=32, show_spinner=False)
def _every_step(link: dict[str, str], digests: list[str], _models: Models) -> dict[str, Any]:
    """Shared by all viewers, so the opening scene, an undo or a change of tab costs nothing."""
    return picture.every_step(Scene.from_link(link), _models)


def _apply(message: dict[str, Any]) -> None:
    match message:
        case {"action": "show"}:
            state.change(**{name: message[name] for name in ("points", "step") if name in message})
        case {"action": "clear"}:
            state.change(points=(), sketch=(), truth=False, step=None)
        case {"action": "undo"}:
            state.undo()
        case {"action": "sketch", "stroke": stroke}:
            try:
                state.change(sketch=knots_of(stroke).tolist(), points=None, truth=True, step=None)
            except FewsightError as error:
                state.report(str(error))
