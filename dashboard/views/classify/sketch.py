"""Sketch: the viewer teaches a few symbols of their own, then draws one again."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import streamlit as st
from pydantic import Field

from dashboard import pins, sidebar
from dashboard.components.bridge import mount, receive
from dashboard.figures import tracks
from dashboard.figures.classify import sketch as figures
from dashboard.figures.classify.common import left_out
from dashboard.report import scenes
from dashboard.sidebar import Models
from dashboard.text import plain
from dashboard.views.classify import controls
from engine.data import draw_sketches
from engine.data.alphabets import invent_alphabet, write_by_hand
from engine.data.sketches import centred
from engine.errors import FewsightError
from engine.evaluation.classifying import can_learn
from engine.models.model import Adapted, Model
from engine.settings import Settings

KEY = "classify-sketch"
MOST_EXAMPLES = 3
_FILL = 0.68  # of its pad, for a drawing that the viewer did not make

Share = Annotated[float, Field(ge=0, le=1)]
Stroke = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=1, max_length=2000)]
Drawing = Annotated[tuple[Stroke, ...], Field(max_length=50)]
Symbol = Annotated[tuple[Drawing, ...], Field(min_length=1, max_length=MOST_EXAMPLES)]


class Pads(Settings):
    symbols: tuple[Symbol, ...] = Field(min_length=2, max_length=figures.MOST_SYMBOLS)
    query: Drawing = ()
    example: bool = False  # the query is not the viewer's, so their first stroke replaces it


class _Message(Settings):
    scene: Pads
    invent: bool = False
    write: int | None = Field(None, ge=0)  # the symbol to copy out as the query
    live: bool = False


def show() -> None:
    with st.sidebar:
        track = controls.choose_track("omniglot")
        chosen = controls.choose_learners("sketch", "omniglot", track)
        st.caption("These models were trained on Omniglot's alphabets, never on your symbols.")
    if not chosen:
        return sidebar.ask_for_learners()
    _pads(chosen, tracks.sentence(track))
    sidebar.explain(
        "classify-rules",
        chosen,
        "Each drawing is centred, scaled and stroked to look like an Omniglot character of "
        "28 by 28 pixels. Every learner adapts to your symbols once, with its usual number of "
        "steps, and then answers each query without adapting again.",
    )


@st.fragment
def _pads(chosen: Models, track: str) -> None:
    if "classify-pads" not in st.session_state:
        st.session_state["classify-pads"] = _opening()
    if message := receive(KEY):
        try:
            st.session_state["classify-pads"] = _apply(message)
        except FewsightError as error:
            st.toast(plain(str(error)))
    pads = st.session_state["classify-pads"]
    drawn = [(label, each) for label, symbol in enumerate(pads.symbols) for each in symbol if each]
    labels = np.array([label for label, _ in drawn])
    images = draw_sketches(each for _, each in drawn)
    learners = {
        series: _adapt(model.card.digest, images, labels, model)
        if can_learn(model, labels)
        else None
        for series, model in chosen.items()
    }
    query = draw_sketches([pads.query])[0] if pads.query else None
    data = figures.picture(learners, len(pads.symbols), query)
    if note := left_out(chosen, labels):
        data["headline"] = f"{data['headline']} {note}" if any(learners.values()) else note
    data |= {"scene": pads.model_dump(), "mostExamples": MOST_EXAMPLES}
    section = scenes.section("sketch", data, "", chosen)
    pins.offer(replace(section, title="Drawn symbols", caption=track))
    mount("sketch", data, key=KEY)
    st.caption(track)


@st.cache_resource(max_entries=64, show_spinner=False)
def _adapt(digest: str, images: np.ndarray, labels: np.ndarray, _model: Model) -> Adapted:
    """Keyed by the support set, so a new query does not adapt again."""
    return _model.adapt(images, labels)


def _apply(message: dict[str, Any]) -> Pads:
    request, rng = _Message.checked(message), np.random.default_rng()
    pads = request.scene
    if request.invent:
        alphabet = invent_alphabet(len(pads.symbols), rng)
        return _written(Pads(symbols=tuple((_on_pad(each),) for each in alphabet)), 0, rng)
    return pads if request.write is None else _written(pads, request.write, rng)


def _written(pads: Pads, symbol: int, rng: np.random.Generator) -> Pads:
    """With another hand's copy of a symbol as the query."""
    drawings = pads.symbols[symbol] if symbol < len(pads.symbols) else ()
    if not any(drawings):
        raise FewsightError("Draw that symbol first.")
    copy = write_by_hand(centred(next(filter(None, drawings)), 1, 1), rng)
    return pads.changed(query=_on_pad(copy), example=True)


def _on_pad(strokes: Any) -> Any:
    return [stroke.round(3).tolist() for stroke in centred(strokes, 1, _FILL)]


def _opening() -> Pads:
    """A spiral, a star, a fish, a bolt and a heart: shapes that anyone can draw again."""
    t = np.linspace(0, 2 * np.pi, 60)
    turns = np.arange(6) * 0.8 * np.pi
    swim = np.linspace(-0.72 * np.pi, 0.72 * np.pi, 60)
    rise = 13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)
    shapes = (
        np.c_[t * np.cos(2 * t), t * np.sin(2 * t)],
        np.c_[np.sin(turns), -np.cos(turns)],
        np.c_[-np.cos(swim), 0.5 * np.sin(2 * swim)][np.r_[0:60, 0]],
        np.array([(0.7, 0), (0.1, 0.55), (0.8, 0.45), (0.2, 1)]),
        np.c_[16 * np.sin(t) ** 3, -rise],
    )
    pads = Pads(symbols=tuple((_on_pad([shape]),) for shape in shapes))
    return _written(pads, 1, np.random.default_rng(0))
