"""Everything that the page can do to the server. Each action checks that the visitor may."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard import access, models
from engine.errors import FewsightError
from engine.recipes.schema import Recipe
from engine.training import training_jobs


def attempt(action: Callable[..., None], *arguments: Any) -> None:
    """Do it and draw the page afresh, with the reason if it was refused."""
    try:
        access.require()
        action(*arguments)
    except FewsightError as error:
        st.session_state["train-problem"] = str(error)
    st.rerun()


def take_problem() -> str | None:
    return st.session_state.pop("train-problem", None)


def start(recipe: Recipe) -> None:
    st.query_params["run"] = training_jobs.start(recipe)


def delete(run: training_jobs.TrainingJob) -> None:
    training_jobs.delete(run)
    models.refresh()
