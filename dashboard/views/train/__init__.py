"""The Train page: meta-train a learner in the background and watch it improve."""

import streamlit as st

from dashboard import access
from dashboard.text import plain
from dashboard.views.train import actions, form, invitation, watch
from engine.training import training_jobs


def show() -> None:
    """Draw the page."""
    with st.sidebar:
        recipe = form.show()
    # Always present, so that a message does not move the charts to a new place and remount them.
    with st.container(key="train-problems"):
        if reason := access.refusal():
            st.info(plain(reason), icon=":material/lock:")
        if problem := actions.take_problem():
            access.warn(problem)
    if every := training_jobs.listed():
        watch.show(every)
    else:
        invitation.show(recipe)
