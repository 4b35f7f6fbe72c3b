"""The live chart: what it asks for, and what it is given."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from dashboard import pins
from dashboard.components.bridge import mount, receive
from dashboard.figures import picture
from dashboard.figures.picture import Models
from dashboard.report import scenes
from dashboard.scene import Scene
from dashboard.views.curves import state
from engine.errors import FewsightError
from engine.tasks.drawn import knots_of

KEY = "curves-chart"


def preview(link: Mapping[str, str]) -> dict[str, Any]:
    """The answer to a pointer in mid-gesture. It needs no session and changes nothing."""
    scene = Scene.from_link(link)
    return picture.one_step(scene, state.chosen(scene).models)


def listen() -> None:
    """Apply what the viewer did on the chart to the scene."""
    match receive(KEY):
        case {"action": "edit", "changes": changes}:
            state.change(**changes)
        case {"action": "clear"}:
            state.change(points=(), sketch=(), truth=False, step=None)
        case {"action": "measure"}:
            _measure(state.scene())
        case {"action": "undo"}:
            state.undo()
        case {"action": "sketch", "stroke": stroke}:
            try:
                state.change(sketch=knots_of(stroke).tolist(), points=None, truth=True, step=None)
            except FewsightError as error:
                state.report(str(error))


def _measure(scene: Scene) -> None:
    if suggested := picture.suggestion(scene, state.chosen(scene).models):
        state.change(points=[*scene.listed(), scene.reading(suggested[1])], step=None)


def show(scene: Scene, models: Models) -> None:
    digests = [model.card.digest for model in models.values()]
    data = _every_step(scene.changed(step=None).link(), digests, models)
    pins.offer(scenes.curves(scene, data, models))
    mount("curves", data | {"step": scene.step, "undoable": state.undoable()}, key=KEY)


@st.cache_resource(max_entries=32, show_spinner=False)
def _every_step(link: dict[str, str], digests: list[str], _models: Models) -> dict[str, Any]:
    """Shared by all viewers, so the opening scene, an undo or a change of tab costs nothing."""
    return picture.every_step(Scene.from_link(link), _models) | {"link": link}
