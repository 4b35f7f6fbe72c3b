"""What the chosen learners do inside, on the task that is on show. Curves and Classify share it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from dashboard import workers
from dashboard.components.figure import show_figure
from dashboard.figures import inside as figures
from dashboard.figures.series import Series
from dashboard.figures.style import Figure
from engine.evaluation.inside import Inside, look_inside
from engine.models.model import Model

ATTENTION = "Which examples each answer draws on"
STEP_SIZES = "How far each layer steps"


def show(
    models: dict[Series, Model],
    task: tuple[np.ndarray, np.ndarray, np.ndarray],
    steps: int,
    attention: Callable[[dict[Series, np.ndarray]], Figure],
    reading: str,
) -> None:
    """`task` is the support's x and y, and the queries. `reading` explains `attention`."""
    found = {s: _inside(model.card.digest, task, steps, model) for s, model in models.items()}
    looking = {s: each.attention for s, each in found.items() if each.attention is not None}
    stepping = {s: each.step_sizes for s, each in found.items() if each.step_sizes}
    if looking:
        st.markdown(f"**{ATTENTION}.** {reading}")
        show_figure(attention(looking), ATTENTION, key="inside-attention")
    if stepping:
        low, high = figures.shaded_range(stepping)
        st.markdown(
            f"**{STEP_SIZES}.** A column is a step, shaded by the distance moved over the length "
            f"of the gradient: from {low:.2g} or less to {high:.2g}. A blank did not move."
        )
        show_figure(figures.step_sizes(stepping), STEP_SIZES, key="inside-steps")
    if not looking:
        st.caption("To see attention over the examples, add a learner that has it, such as SNAIL.")
    if not stepping:
        st.caption("To see step sizes, add a learner that takes gradient steps, such as MAML.")


@st.cache_resource(max_entries=128, show_spinner=False)
def _inside(digest: str, task: Any, steps: int, _model: Model) -> Inside:
    return workers.run(look_inside, _model, *task, steps, costly=True)
