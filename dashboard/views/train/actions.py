"""Everything that the page can do to the server, as callbacks that check that the visitor may."""

from collections.abc import Callable

import streamlit as st

from dashboard.live import models
from dashboard.live.state import SceneState
from dashboard.ui.jobs import permitted
from dashboard.views.train.scene import TrainScene
from engine.recipes.schema import Recipe
from engine.training import training_jobs

ASKED = "train-asked"

State = SceneState[TrainScene]


def ask_to_start() -> None:
    """Note a press of a start button, for `start_if_asked`."""
    st.session_state[ASKED] = True


def start_if_asked(state: State, recipe: Recipe | None) -> None:
    """Queue the form's recipe. A button's own callback would have it as it was before the press."""
    if st.session_state.pop(ASKED, False) and recipe:
        start(state, recipe)


def start(state: State, recipe: Recipe) -> None:
    """Queue a recipe, and show its run."""
    permitted(lambda: state.change(run=training_jobs.start(recipe), compared=None))()


def deleting(run: training_jobs.TrainingJob) -> Callable[[], None]:
    """Return a callback that deletes a run with its model."""

    def delete() -> None:
        training_jobs.delete(run)
        models.refresh()

    return permitted(delete)


def restoring(state: State, id: str) -> Callable[[], None]:
    """Return a callback that brings back a deleted run."""

    def restore() -> None:
        training_jobs.restore(id)
        models.refresh()
        state.change(run=id, compared=None)

    return permitted(restore)
