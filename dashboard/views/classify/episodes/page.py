"""The layout of the Episodes view."""

import streamlit as st

from dashboard import access
from dashboard.figures.classes import class_marks, left_out
from dashboard.figures.inside import class_attention
from dashboard.live import controls, inside, page
from dashboard.live.models import Models
from dashboard.live.page import field
from dashboard.live.state import SceneState
from dashboard.live.view import LiveView
from dashboard.views.classify.controls import choose_steps, choose_track
from dashboard.views.classify.episodes import compute, figures, getting_data, reuse
from dashboard.views.classify.episodes.scene import IMAGE_FAMILIES, MOST_SHOTS, EpisodeScene
from engine.tasks.classes import MOST_WAYS

VIEW = LiveView(EpisodeScene, compute.compute, figures.picture, compute.cost)
MOST_WORK = 50_000_000  # pixels through the networks, on a shared server
TITLES = {name: family.title for name, family in IMAGE_FAMILIES.items()}

State = SceneState[EpisodeScene]


def show(state: State) -> None:
    """Draw the view."""
    scene, chosen = state.scene, state.scene.inputs()
    page.show_problems(state, chosen.problems)
    with st.sidebar:
        _controls(state)
    if scene.missing:
        getting_data.offer(IMAGE_FAMILIES[scene.family].data_set)
    able = compute.able(scene, chosen)
    if not able:
        refused = left_out(chosen, compute.spec_of(scene)[0])
        advice = refused and f"{refused} Lower the ways, or choose another learner."
        return controls.instead_of_chart(state, advice)
    if (share := compute.work(scene) / MOST_WORK) > 1 and access.shared():
        return controls.instead_of_chart(
            state,
            f"This episode is too much work for a shared server: {share:.0%} of its limit. Lower "
            "the ways, shots or steps, or choose fewer learners that take steps.",
        )
    # A report is passed on, and images that have terms of use may not be.
    page.chart(state, VIEW, pinnable=not scene.tasks.terms)
    reuse.show(scene, able)
    _inside(scene, able)
    controls.explain(
        able,
        f"**{scene.title}.** {scene.tasks.description} A learner adapts to the labelled *support* "
        "images, then answers each *query* without seeing the others. One episode is a small "
        "sample: the Leaderboard has averages over thousands.",
    )


def _controls(state: State) -> None:
    def title(name: str) -> str:
        return TITLES.get(name, "Invented alphabets (synthetic)")

    controls.choose_family(state, label="Data set", format_func=title)
    choose_track(state)
    controls.choose_learners(state)
    if not state.scene.scored:
        st.slider(
            "Ways", 2, MOST_WAYS, help="How many classes to tell apart.", **field(state, "ways")
        )
        help = "How many examples of each class the learners see."
        st.slider("Shots", 1, MOST_SHOTS, help=help, **field(state, "shots"))
    choose_steps(state)
    controls.choose_task(state, "New episode")


def _inside(scene: EpisodeScene, chosen: Models) -> None:
    panel = st.expander("Inside the learners", key="classify-inside", on_change="rerun")
    if not panel.open:
        return
    task = scene.task
    letters = [mark["letter"] for mark in class_marks(len(task.names))]
    with panel:
        inside.show(
            scene,
            chosen,
            compute.inside,
            lambda found: class_attention(found, task.taught.labels, task.query.labels, letters),
            "A column is a query and a row an example. Shading on the diagonal is attention to "
            "the query's own class.",
        )
