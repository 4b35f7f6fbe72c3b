"""The line under the chart that owns up to a simple method which does better."""

import streamlit as st

from dashboard import models
from dashboard.figures.picture import Models
from dashboard.figures.rivals import SIMPLE, Upset, upset
from dashboard.scene import MAX_LEARNERS, Scene
from dashboard.text import plain
from dashboard.views.curves import state
from engine.models.card import Card


def show(scene: Scene, chosen: Models) -> None:
    cards = models.cards()
    shown = [model.card for model in chosen.values()]
    simple = [cards[name] for name in map(scene.model_name, SIMPLE) if name in cards]
    found = _upset(scene.family, [card.digest for card in shown + simple], scene, shown, simple)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if not found:
            return
        st.caption(plain(found.sentence), width="content")
        if found.rival not in chosen and len(scene.learners) < MAX_LEARNERS:
            added = {
                "learners": [*scene.learners, found.rival.name],
                "steps": max(scene.steps, found.steps),
            }
            st.button("Show it", size="small", on_click=state.change, kwargs=added)


@st.cache_resource(max_entries=64, show_spinner=False)
def _upset(
    family: str, digests: list[str], _scene: Scene, _shown: list[Card], _simple: list[Card]
) -> Upset | None:
    return upset(_scene.curves, _shown, _simple)
