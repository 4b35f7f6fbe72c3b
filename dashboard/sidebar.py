"""The sidebar's choice of learners and of a seed, and their explanation, for Classify and Control.

Each takes the key of its widget, which keeps its value while the viewer is on another page.
"""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from dashboard import access, models, picker
from dashboard.figures import captions
from dashboard.figures.series import Series
from dashboard.tags import colour_tags
from dashboard.text import plain
from engine.errors import FewsightError
from engine.models.model import Model
from engine.recipes.schema import Track

Models = dict[Series, Model]

MOST_SEED = 2**31 - 1


def choose_learners(
    key: str, family: str, usual: Sequence[str], most: int, track: Track | None = None
) -> Models:
    """The viewer's choice of the family's models. A damaged one does not take the others along."""
    offered = picker.in_order(models.names(family, track))
    wanted = [name for name in st.session_state.get(key, usual) if name in offered][:most]
    # At first it is only a default, which gives way to what a browser kept through a restart.
    if known := key in st.session_state:
        st.session_state[key] = wanted
    names = st.multiselect(
        "Learners",
        offered,
        None if known else wanted,
        format_func=lambda name: Series.of(name).title,
        max_selections=most,
        wrap=True,
        help="None of them has seen this task. Models that you train appear here too.",
        key=key,
        persist_state="session",
    )
    colour_tags(key, names)
    page = key.partition("-")[0]
    picker.browse(page, offered, names, most, partial(st.session_state.__setitem__, key))
    chosen = {}
    for name in names:
        try:
            chosen[Series.of(name)] = models.load(name)
        except FewsightError as error:
            access.warn(error)
    return chosen


def choose_seed(key: str, label: str) -> int:
    """A button for the next seed, and its number, folded away."""

    def advance() -> None:
        st.session_state[key] = (st.session_state[key] + 1) % (MOST_SEED + 1)

    st.button(label, icon=":material/casino:", width="stretch", on_click=advance)
    help = "The same seed gives the same random numbers on every machine."
    folded = st.expander("Seed")
    return folded.number_input("Seed", 0, MOST_SEED, help=help, key=key, persist_state="session")


def ask_for_learners() -> None:
    st.info("Choose a learner in the sidebar.", icon=":material/arrow_back:")


def explain(key: str, chosen: Models, setting: str) -> None:
    """The folded account of the task and of each chosen learner."""
    details = st.expander("How it works", key=key, on_change="rerun")
    if not details.open:
        return
    details.markdown(setting)
    for series, model in chosen.items():
        about = model.learner.about
        details.markdown(f"**{plain(series.title)}.** {about.idea} {about.paper}.")
        details.latex(about.rule)
        if departures := captions.departures(model):
            details.caption(departures)
        if conditions := f"{model.card.recipe.note} {model.card.terms}".strip():
            details.caption(plain(conditions))
