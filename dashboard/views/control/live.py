"""The live picture. Its goal is kept in the address, so a link or a reload finds it again."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from dashboard import access, models, pins, workers
from dashboard.components.bridge import mount, receive
from dashboard.figures.series import Series
from dashboard.report import scenes
from dashboard.sidebar import Models
from dashboard.text import plain
from dashboard.views.control.trial import Trial, view_of
from engine.errors import FewsightError
from engine.tasks.control.base import Environment

WRITTEN = "control-written"  # the goal in the address, once it has been dealt with


def goal_text(goal: tuple[float, ...]) -> str:
    return ",".join(f"{number:.4g}" for number in goal)


def pass_over_goal() -> None:
    """When no picture is drawn, or the next family would take the address's goal for its own."""
    st.session_state[WRITTEN] = st.query_params.get("goal")


def show(family: Environment, chosen: Models, steps: int, seed: int) -> None:
    goals = st.session_state.setdefault("control-goals", {})
    trial = Trial(
        family=family.name,
        learners=tuple(model.name for model in chosen.values()),
        goal=goals.get(family.name) or view_of(family.name).first_goal(family),
        steps=steps,
        seed=seed,
    )
    # The address still holds the last family's goal when the viewer has just chosen another.
    linked, written = st.query_params.get("goal"), st.session_state.get(WRITTEN)
    if linked and linked != written:
        try:
            goals[family.name] = trial.changed(goal=linked.split(",")).goal
        except FewsightError as error:
            access.warn(FewsightError(f"This link's goal was left out. {error}"))
    _picture(trial, chosen)


@st.fragment
def _picture(trial: Trial, chosen: Models) -> None:
    goals, key = st.session_state["control-goals"], f"control-{trial.view.module}-picture"
    trial = trial.changed(goal=goals.get(trial.family, trial.goal))
    if message := receive(key):
        try:
            trial = trial.changed(goal=message.get("goal"))
        except FewsightError as error:
            st.toast(plain(str(error)))
    goals[trial.family] = trial.goal
    st.session_state[WRITTEN] = text = goal_text(trial.goal)
    if st.query_params.get("goal") != text:
        st.query_params["goal"] = text
    data = _cached(trial.model_dump_json(), [m.card.digest for m in chosen.values()], chosen)
    pins.offer(scenes.section(trial.view.module, data, trial.environment.title, chosen))
    mount(trial.view.module, data, key=key)


@st.cache_resource(max_entries=32, show_spinner=False)
def _cached(trial: str, digests: list[str], _chosen: Models) -> dict[str, Any]:
    """Shared by all viewers, so the opening scene costs nothing."""
    asked = Trial.model_validate_json(trial)
    return workers.run(Trial.picture, asked, _chosen, costly=asked.environment.simulated)


def preview(query: Mapping[str, str]) -> dict[str, Any]:
    """The picture in mid-drag, without a run of the page."""
    trial = Trial.parsed(query.get("request", ""))
    if trial.environment.simulated:
        raise FewsightError("A simulated body is too slow to preview.")
    return workers.run(Trial.picture, trial, {Series.of(n): models.load(n) for n in trial.learners})
