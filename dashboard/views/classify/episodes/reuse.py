"""Whether gradient steps on an episode change a network's features, or only its head."""

import streamlit as st

from dashboard.live.inside import about_model
from dashboard.live.models import Models
from dashboard.ui.figure import show_figure
from dashboard.ui.text import plain
from dashboard.views.classify.episodes import compute
from dashboard.views.classify.episodes import reuse_figures as figures
from dashboard.views.classify.episodes.scene import EpisodeScene
from engine.evaluation.reuse import adapts_weights

QUESTION = "Does adapting change the features, or only the head?"


def show(scene: EpisodeScene, chosen: Models) -> None:
    """Draw the folded panel, if any of the learners takes gradient steps."""
    stepping = {series: model for series, model in chosen.items() if adapts_weights(model)}
    if not stepping:
        return
    panel = st.expander(QUESTION, key="classify-reuse", on_change="rerun")
    if not panel.open:
        return
    found = {s: about_model(compute.reuse, scene, m) for s, m in stepping.items()}
    with panel:
        for series, reuse in found.items():
            st.markdown(f"**{plain(series.title)}.** {figures.sentence(reuse, scene.steps)}")
        show_figure(figures.movement(found), figures.MEASURE, key="classify-reuse-figure")
        st.caption(figures.METHOD)
