"""The tabs that put the bands to use and to the test."""

from functools import partial

import numpy as np
import streamlit as st

from dashboard import workers
from dashboard.components.figure import show_figure
from dashboard.figures import picture
from dashboard.figures.captions import score_text
from dashboard.figures.picture import Models
from dashboard.figures.series import Series
from dashboard.figures.uncertainty import (
    belief_sentence,
    latent_figure,
    measuring_figure,
    reliability_figure,
)
from dashboard.scene import Scene
from dashboard.text import plain
from dashboard.views.curves import state
from dashboard.views.curves.controls import bound
from engine.evaluation.active import ErrorCurves, error_curves
from engine.evaluation.latent import LatentView
from engine.evaluation.reliability import Reliability, reliability
from engine.models.model import Model

RELIABILITY_TASKS = 200
POSITIONS = np.linspace(-3, 3, 61)
RIDGES = 6
NO_BANDS = "None of the chosen learners has bands. Add one that does, such as the Neural Process."


def measuring(scene: Scene, models: Models) -> None:
    guide = picture.guide(scene, models)
    if guide is None:
        st.info(NO_BANDS)
        return
    text, chart = st.columns([1, 2], gap="large")
    guides = {series.name: series for series in models if series.about.uncertainty}
    text.selectbox(
        "Who chooses",
        list(guides),
        format_func=lambda name: guides[name].title,
        **bound("guide", guide.name),
    )
    text.toggle("Mark its choice on the chart", **bound("suggest", scene.suggest))
    if not scene.truth:
        chart.info("Measuring needs a true curve. Sketch one, or take a new task.")
        return
    asked = scene.model_dump(include={*Scene.TASK_FIELDS})
    asked["steps"] = picture.last_step(scene, models)
    curves = _error_curves(asked, models[guide].card.digest, models[guide])
    summary = (
        f"After {curves.points[-1] - curves.points[0]} more points, the error of {guide.title} is "
        f"{score_text(curves.chosen[-1])} if it chooses them and {score_text(curves.random[-1])} "
        "on average if they fall at random."
    )
    text.markdown(plain(summary))
    text.caption("This is one task. Choosing does not win on every one.")
    with chart:
        show_figure(measuring_figure(guide, curves), summary, key="curves-measuring")


@st.cache_resource(max_entries=64, show_spinner="Measuring…")
def _error_curves(fields: dict, digest: str, _model: Model) -> ErrorCurves:
    return workers.run(_measured, Scene(**fields), _model, costly=True)


def _measured(scene: Scene, model: Model) -> ErrorCurves:
    return error_curves(
        model,
        scene.source.curve,
        *scene.support(),
        scene.measurable_range,
        noise=scene.noise_level,
        seed=scene.seed,
        steps=scene.steps,
    )


def reliability_diagrams(scene: Scene, models: Models) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        shots = st.segmented_control("Points seen", [1, 5, 10], default=5, required=True)
        st.markdown(
            "Does an 80% band hold 80% of new points? A curve **below** the diagonal is "
            "overconfident; one **above** it is too cautious. Measured here, on "
            f"{RELIABILITY_TASKS} fresh tasks of the family that each learner was trained on."
        )
    measured = {s: _reliability(model.card.digest, shots, model) for s, model in models.items()}
    results = {series: result for series, result in measured.items() if result}
    if results:
        description = "The share of new points inside each band, against the band's level"
        show_figure(reliability_figure(results), description, key="curves-reliability")
    else:
        st.info(NO_BANDS)


@st.cache_resource(max_entries=256, show_spinner="Testing the bands…")
def _reliability(digest: str, shots: int, _model: Model) -> Reliability | None:
    measure = partial(reliability, shots=shots, tasks=RELIABILITY_TASKS)
    return workers.run(measure, _model, costly=True)


def latent(scene: Scene, models: Models) -> None:
    views = {series: _latent_view(model.card.digest, model) for series, model in models.items()}
    series, view = next(((s, v) for s, v in views.items() if v), (None, None))
    if series and view:
        _latent(scene, series, view)
    else:
        st.info("Among these learners, none has a latent z to move.")
    if not view or scene.family != "amplitude":
        st.button("Show it on the scaled sine, where one number is the task", on_click=_amplitude)


def _latent(scene: Scene, series: Series, view: LatentView) -> None:
    question = picture.question_of(scene)
    total = len(question.x)
    counts = sorted({*range(min(total, RIDGES - 1)), total})
    beliefs = {count: view.belief(question.x[:count], question.y[:count]) for count in counts}
    st.markdown(
        "A Neural Process sums up the points as a belief about a hidden code z, and turns each z "
        f"into a whole curve. Move z, or add points to the chart. {belief_sentence(beliefs, view)}"
    )
    decoded = [view.decode(position, question.grid) for position in POSITIONS]
    y_range = picture.y_range(scene, question)
    show_figure(
        latent_figure(series, question, y_range, beliefs, POSITIONS, decoded),
        "The belief about z after each point, and the curve that z decodes to",
        key="curves-latent",
        control="Latent z",
        frame=int(np.abs(POSITIONS - beliefs[total][0]).argmin()),
    )


@st.cache_resource(max_entries=64, show_spinner=False)
def _latent_view(digest: str, _model: Model) -> LatentView | None:
    return LatentView.of(_model)


def _amplitude() -> None:
    state.change(**Scene(family="amplitude", learners=("np",), shots=2, samples=True).model_dump())
