"""The tabs under the chart. Only the open one is computed."""

import numpy as np
import streamlit as st

from dashboard.figures import captions
from dashboard.figures.inside import curve_attention
from dashboard.live import controls, inside
from dashboard.live.models import Models
from dashboard.ui.text import plain
from dashboard.views.curves import compute, uncertainty
from dashboard.views.curves.controls import State


def show(state: State, models: Models) -> None:
    """Draw the tabs, and the open one's content."""
    views = {
        "The learners": _learners,
        "Inside": _inside,
        "Where to measure": uncertainty.measuring,
        "Do the bands hold?": uncertainty.reliability_diagrams,
        "The latent z": uncertainty.latent,
        "Table of points": _table,
    }
    tabs = st.tabs(list(views), key="curves-tab", on_change="rerun")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(state, models)


def _table(state: State, models: Models) -> None:
    from dashboard.ui.point_table import Column, point_table  # the first view can spare its pandas

    point_table(
        "curves",
        [Column("x"), Column("y")],
        lambda: np.round(state.scene.listed(), 4),
        lambda rows: state.change(points=rows.tolist()),
    )


def _inside(state: State, models: Models) -> None:
    question = compute.question_of(state.scene)
    if not len(question.x) or not compute.last_step(state.scene, models):
        st.info("With no point or no step, there is no adapting to look inside.")
        return
    inside.show(
        state.scene,
        models,
        compute.inside,
        lambda found: curve_attention(found, question.grid, question.x),
        "A row is one of the points, in their order, and its dot is where it lies. The "
        "stronger the shade, the more the answer at that x attends to it.",
    )


def _learners(state: State, models: Models) -> None:
    with st.container(horizontal=True, gap="medium"):
        for series, model in models.items():
            with st.container(width=310, gap="xsmall"):
                title = f':color[{plain(series.title)}]{{foreground="{series.colour}"}}'
                st.markdown(f"#### {title}", anchors=False)
                st.markdown(series.about.idea)
                source = series.about.uncertainty
                st.caption(f"**Its bands** come from {source}." if source else "It has no bands.")
                if departures := captions.departures(model):
                    st.caption(departures)
                if model.card.recipe.note:
                    st.caption(f"**Its recipe.** {plain(model.card.recipe.note)}")
    family = state.scene.curves
    controls.explain(
        models,
        f"**{family.title}.** {family.description} Each learner was prepared on many tasks like "
        "this one. It now sees only the points on the chart, the *support set*, and is scored at "
        "other inputs, the *queries*.",
    )
