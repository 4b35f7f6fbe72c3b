"""Episodes: a sampled few-shot problem from a data set's test classes."""

from typing import Any

import streamlit as st

from dashboard import access, pins, sidebar, workers
from dashboard.components.bridge import mount
from dashboard.figures import tracks
from dashboard.figures.classify import episode as figures
from dashboard.figures.classify.common import class_marks, left_out
from dashboard.figures.inside import class_attention
from dashboard.figures.series import Series
from dashboard.report import scenes
from dashboard.sidebar import Models
from dashboard.text import plain
from dashboard.views import inside
from dashboard.views.classify import controls, getting_data, opened, reuse
from dashboard.views.classify.controls import kept
from engine import data
from engine.evaluation.classifying import Task, can_learn, image_task
from engine.models.model import Model
from engine.tasks import FAMILIES
from engine.tasks.classes import MOST_WAYS
from engine.tasks.episode import EpisodeSpec
from engine.tasks.images import OMNIGLOT, ImageFamily

KEY = "classify-episode"
QUERIES = 4  # of each class
MOST_SHOTS = 5
# In pixels that pass through a network. An Omniglot image has 784, a miniImageNet one 7,056.
COSTLY_WORK = 1_500_000  # for one learner
MOST_WORK = 50_000_000  # for all learners, on a shared server
PASSES_OF_A_STEP = 4  # forward, backward at twice the cost, and the check for overshooting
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
        owner = family.trained_on or family.name
        track = controls.choose_track(owner)
        chosen = controls.choose_learners("episodes", owner, track)
        episode = None if synthetic else opened.current(name)
        if episode:
            steps = controls.choose_steps(f"opened-{episode.steps}", episode.steps)
        else:
            shape = _choose_shape()
            steps = controls.choose_steps("episodes", 5)
            seed = sidebar.choose_seed("classify-episodes-seed", "New episode")
    if missing:
        getting_data.offer(IMAGE_FAMILIES[name].data_set)
    if not chosen:
        return sidebar.ask_for_learners()
    source = data.invented_alphabets() if synthetic else data.open_split(family.data_set, "test")
    task = episode.task() if episode else image_task(family, source, shape, seed)
    note = left_out(chosen, task.support.labels)
    chosen = {s: model for s, model in chosen.items() if can_learn(model, task.support.labels)}
    if not chosen:
        return access.warn(f"{note} Lower the ways, or choose another learner.")
    key = f"{family.name} {source.fingerprint} {episode or (shape, seed)}"
    work = sum(_work(model, task, steps) for model in chosen.values())
    if work > MOST_WORK and access.shared():
        return access.warn(
            f"This episode is too much work for a shared server: {work / MOST_WORK:.0%} of its "
            "limit. Lower the ways, shots or steps, or choose fewer learners that take steps."
        )
    with st.sidebar:
        picture = _picture(task, key, chosen, steps)
    picture["source"] = f"{tracks.sentence(track)} {_source(family, synthetic)} {note}".strip()
    if not family.terms:  # a report is passed on, and such images may not be
        pins.offer(scenes.section("episode", picture, family.title, chosen))
    mount("episode", picture, key=KEY)
    reuse.show(task, key, chosen, steps)
    _inside(task, chosen, steps)
    sidebar.explain(
        "classify-rules",
        chosen,
        f"**{family.title}.** {family.description} A learner adapts to the labelled *support* "
        "images, then answers each *query* without seeing the others. One episode is a small "
        "sample: the Leaderboard has averages over thousands.",
    )


def _inside(task: Task, chosen: Models, steps: int) -> None:
    panel = st.expander("Inside the learners", key="classify-inside", on_change="rerun")
    if not panel.open:
        return
    letters = [mark["letter"] for mark in class_marks(len(task.names))]
    with panel:
        inside.show(
            chosen,
            (*task.taught, task.query.x),
            steps,
            lambda found: class_attention(found, task.taught.labels, task.query.labels, letters),
            "A column is a query and a row an example. Shading on the diagonal is attention to "
            "the query's own class.",
        )


def _choose_shape() -> EpisodeSpec:
    help = "How many classes to tell apart."
    ways = st.slider("Ways", 2, MOST_WAYS, 5, help=help, **kept("episodes-ways"))
    help = "How many examples of each class the learners see."
    shots = st.slider("Shots", 1, MOST_SHOTS, 1, help=help, **kept("episodes-shots"))
    return EpisodeSpec.fixed(shots, QUERIES, ways)


def _source(family: ImageFamily, synthetic: bool) -> str:
    origin = "Synthetic: invented alphabets" if synthetic else f"Test classes of {family.title}"
    return f"{origin}. A tick is a right answer; a red letter is the class given in error."


def _picture(task: Task, key: str, chosen: Models, steps: int) -> dict[str, Any]:
    runs: dict[Series, figures.Answers] = {}
    for series, model in chosen.items():
        # Each spinner is also a moment at which a newer request can end this run.
        with st.spinner(f"Adapting {plain(series.title)}…"):
            taken = steps if series.about.step else 1
            runs[series] = _run(key, model.card.digest, taken, model, task, bool(runs))
    return figures.picture(task, runs, steps)


def _work(model: Model, task: Task, steps: int) -> int:
    """Every image is answered before adapting and after each step."""
    shown, asked = (each.x[..., 0].size for each in (task.support, task.query))
    steps = steps if model.learner.about.step else 0
    return (steps + 1) * (shown + asked) + steps * PASSES_OF_A_STEP * shown


@st.cache_resource(max_entries=512, show_spinner=False)
def _run(
    key: str, digest: str, steps: int, _model: Model, _task: Task, _queued: bool
) -> figures.Answers:
    """One learner at a time, so adding a learner does not make the others adapt again."""
    costly = _work(_model, _task, steps) > COSTLY_WORK
    return workers.run(figures.run, _model, _task, steps, costly=costly, queued=_queued)
