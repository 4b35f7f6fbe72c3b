"""Whether gradient steps on an episode change a network's features, or only its head."""

import streamlit as st

from dashboard import workers
from dashboard.components.figure import show_figure
from dashboard.figures.classify import reuse as figures
from dashboard.sidebar import Models
from dashboard.text import plain
from engine.evaluation.classifying import Task
from engine.evaluation.reuse import Reuse, adapts_weights, feature_reuse
from engine.models.model import Model

QUESTION = "Does adapting change the features, or only the head?"


def show(task: Task, key: str, chosen: Models, steps: int) -> None:
    """`key` identifies the task."""
    stepping = {series: model for series, model in chosen.items() if adapts_weights(model)}
    if not stepping:
        return
    panel = st.expander(QUESTION, key="classify-reuse", on_change="rerun")
    if not panel.open:
        return
    found = {s: _measured(key, m.card.digest, steps, m, task) for s, m in stepping.items()}
    with panel:
        for series, reuse in found.items():
            st.markdown(f"**{plain(series.title)}.** {figures.sentence(reuse, steps)}")
        show_figure(figures.movement(found), figures.MEASURE, key="classify-reuse-figure")
        st.caption(figures.METHOD)


@st.cache_resource(max_entries=128, show_spinner=False)
def _measured(key: str, digest: str, steps: int, _model: Model, _task: Task) -> Reuse:
    return workers.run(feature_reuse, _model, _task, steps, costly=True)
