"""The line under the chart that owns up to a simple method which does better."""

from functools import lru_cache, partial

import streamlit as st

from dashboard.live import models
from dashboard.live.models import Models
from dashboard.ui.text import plain
from dashboard.ui.widgets import attempt
from dashboard.views.curves.controls import State
from dashboard.views.curves.figures.rivals import SIMPLE, Upset, upset
from dashboard.views.curves.scene import CURVE_FAMILIES


def show(state: State, chosen: Models) -> None:
    """Name a simple method that beats the chosen learners on the benchmark, and offer it."""
    scene = state.scene
    found = _upset(scene.family, scene.owner, chosen)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if not found:
            return
        st.caption(plain(found.sentence), width="content")
        if found.rival not in chosen and len(scene.learners) < scene.MOST_LEARNERS:
            learners, steps = [*scene.learners, found.rival.name], max(scene.steps, found.steps)
            add = partial(state.change, learners=learners, steps=steps)
            st.button("Show it", size="small", on_click=attempt, args=(add,))


@lru_cache(maxsize=64)
def _upset(family: str, owner: str, chosen: Models) -> Upset | None:
    cards = models.cards()
    simple = [cards[name] for learner in SIMPLE if (name := f"{owner}/{learner}") in cards]
    return upset(CURVE_FAMILIES[family], [model.card for model in chosen.values()], simple)
