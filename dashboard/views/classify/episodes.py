"""Episodes: a sampled few-shot problem from a data set's test classes."""

from typing import Any

import streamlit as st

from dashboard import pins
from dashboard.components.bridge import mount
from dashboard.figures.classify import episode as figures
from dashboard.report import scenes
from dashboard.views.classify import controls, getting_data, opened
from dashboard.views.classify.controls import Models, kept
from engine import data
from engine.evaluation.classifying import Task, image_task
from engine.model import Model
from engine.tasks import FAMILIES
from engine.tasks.classes import MOST_WAYS
from engine.tasks.episode import Shape
from engine.tasks.images import OMNIGLOT, ImageFamily

KEY = "classify-episode"
QUERIES = 4  # of each class
MOST_SHOTS = 5
SYNTHETIC = "synthetic"
IMAGE_FAMILIES = {name: f for name, f in FAMILIES.items() if isinstance(f, ImageFamily)}
TITLES = {name: f.title for name, f in IMAGE_FAMILIES.items()} | {
    SYNTHETIC: "Invented alphabets (synthetic)"
}


def show() -> None:
    with st.sidebar:
        name = st.selectbox(
            "Data set", list(TITLES), format_func=TITLES.__getitem__, **kept("episodes-family")
        )
        family = IMAGE_FAMILIES.get(name, OMNIGLOT)
        missing = name != SYNTHETIC and not data.available(family.data_set)
        synthetic = missing or name == SYNTHETIC
        if synthetic and family.data_set != OMNIGLOT.data_set:
            family = OMNIGLOT
        chosen = controls.choose_learners("episodes", family.trained_on or family.name)
        episode = None if synthetic else opened.current(name)
        if episode:
            steps = controls.choose_steps(f"opened-{episode.steps}", episode.steps)
        else:
            shape = _choose_shape()
            steps = controls.choose_steps("episodes", 5)
            seed = controls.choose_seed("episodes", "New episode")
    if missing:
        getting_data.offer(IMAGE_FAMILIES[name].data_set)
    if not chosen:
        return controls.ask_for_learners()
    source = data.invented_alphabets() if synthetic else data.open_split(family.data_set, "test")
    task = episode.task() if episode else image_task(family, source, shape, seed)
    key = f"{family.name} {source.fingerprint} {episode or (shape, seed)}"
    with st.sidebar, st.spinner("Adapting…"):
        picture = _picture(task, key, chosen, steps) | {"source": _source(family, synthetic)}
    if not family.terms:  # a report is passed on, and such images may not be
        pins.offer(scenes.section("episode", picture, family.title, chosen))
    mount("episode", picture, key=KEY)
    controls.explain(
        chosen,
        f"**{family.title}.** {family.description} A learner adapts to the labelled *support* "
        "images, then answers each *query* without seeing the others. One episode is a small "
        "sample: the Leaderboard has averages over thousands.",
    )


def _choose_shape() -> Shape:
    help = "How many classes to tell apart."
    ways = st.slider("Ways", 2, MOST_WAYS, 5, help=help, **kept("episodes-ways"))
    help = "How many examples of each class the learners see."
    shots = st.slider("Shots", 1, MOST_SHOTS, 1, help=help, **kept("episodes-shots"))
    return Shape.fixed(shots, QUERIES, ways)


def _source(family: ImageFamily, synthetic: bool) -> str:
    origin = "Synthetic: invented alphabets" if synthetic else f"Test classes of {family.title}"
    return f"{origin}. A tick is a right answer; a red letter is the class given in error."


def _picture(task: Task, key: str, chosen: Models, steps: int) -> dict[str, Any]:
    runs = {s: _run(key, model.card.digest, steps, model, task) for s, model in chosen.items()}
    return figures.picture(task, runs, steps)


@st.cache_resource(max_entries=128, show_spinner=False)
def _run(key: str, digest: str, steps: int, _model: Model, _task: Task) -> figures.Run:
    """One learner at a time, so adding a learner does not make the others adapt again."""
    return figures.run(_model, _task, steps)
