"""Plane: the viewer's labelled points, and each learner's decision regions."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import streamlit as st
from pydantic import Field

from dashboard.components.bridge import mount, receive
from dashboard.figures.classify import plane as figures
from dashboard.text import plain
from dashboard.views.classify import controls
from dashboard.views.classify.controls import Models, kept
from engine.errors import FewsightError
from engine.evaluation.classifying import Labelled, plane_task
from engine.settings import Settings
from engine.tasks import FAMILIES
from engine.tasks.episode import Shape
from engine.tasks.plane import PlaneFamily

KEY = "classify-plane"
MOST_POINTS = 200
TEST_POINTS = 120
PLANE_FAMILIES = {name: f for name, f in FAMILIES.items() if isinstance(f, PlaneFamily)}

Coordinate = Annotated[float, Field(ge=-100, le=100)]
Label = Annotated[int, Field(ge=0, lt=figures.MOST_CLASSES)]


class Drawn(Settings):
    """The plane as the browser sends it."""

    points: tuple[tuple[Coordinate, Coordinate, Label], ...] = Field(max_length=MOST_POINTS)
    tested: bool = True
    live: bool = False  # in mid-drag, when only `step` is wanted
    step: int | None = Field(None, ge=0, le=controls.MOST_STEPS)


@dataclass
class _Board:
    """What the viewer has made of one sampled task."""

    task: str
    tests: Labelled
    drawn: Drawn


def show() -> None:
    with st.sidebar:
        name = st.selectbox(
            "Task family",
            list(PLANE_FAMILIES),
            format_func=lambda name: PLANE_FAMILIES[name].title,
            **kept("plane-family"),
        )
        family = PLANE_FAMILIES[name]
        chosen = controls.choose_learners("plane", name)
        shape = _choose_shape(family)
        steps = controls.choose_steps("plane", 10)
        seed = controls.choose_seed("plane", "New task")
    if not chosen:
        return controls.ask_for_learners()
    _panels(family, _board(family, shape, seed), chosen, steps)
    controls.explain(chosen, f"**{family.title}.** {family.description}")


def _choose_shape(family: PlaneFamily) -> Shape:
    help = "Changing this samples new points. Undo brings yours back."
    if family.labels:
        points = st.slider("Points", 1, 20, 1, help=help, **kept("plane-points"))
        return Shape.fixed(points, TEST_POINTS, len(family.labels))
    ways = st.slider("Classes", 2, figures.MOST_CLASSES, 5, help=help, **kept("plane-ways"))
    shots = st.slider("Points of each class", 1, 10, 2, help=help, **kept("plane-shots"))
    return Shape.fixed(shots, TEST_POINTS // ways, ways)


def _board(family: PlaneFamily, shape: Shape, seed: int) -> _Board:
    boards = st.session_state.setdefault("classify-boards", {})
    name = f"{shape} {seed}"
    if family.name not in boards or boards[family.name].task != name:
        task = plane_task(family, shape, seed)
        within = task.support._replace(x=task.support.x.clip(*family.x_range))
        drawn = Drawn.checked({"points": figures.as_rows(within)})
        boards[family.name] = _Board(name, task.query, drawn)
    return boards[family.name]


@st.fragment
def _panels(family: PlaneFamily, board: _Board, chosen: Models, steps: int) -> None:
    only = None
    if message := receive(KEY):
        try:
            board.drawn = _read(message, family)
        except FewsightError as error:
            st.toast(plain(str(error)))
        else:
            if board.drawn.live:
                only = steps if board.drawn.step is None else min(board.drawn.step, steps)
    drawn = board.drawn
    rows = np.array(drawn.points).reshape(-1, 3)
    support = Labelled(rows[:, :2], rows[:, 2].astype(int))
    scene = figures.Scene(family, support, board.tests if drawn.tested else None, steps)
    if only is None:
        key = family.name, board.task, drawn.points, drawn.tested, steps
        data = _every_step(repr(key), [m.card.digest for m in chosen.values()], scene, chosen)
    else:
        data = figures.picture(scene, chosen, only)
    state = {"points": drawn.points, "tested": drawn.tested, "task": board.task}
    mount("plane", data | state | {"limit": MOST_POINTS}, key=KEY)


def _read(message: dict[str, Any], family: PlaneFamily) -> Drawn:
    drawn = Drawn.checked(message)
    if any(label >= len(figures.class_marks(family)) for *_, label in drawn.points):
        raise FewsightError(f"A point of this task is {' or '.join(family.labels)}.")
    return drawn


@st.cache_resource(max_entries=16, show_spinner=False)
def _every_step(
    key: str, digests: list[str], _scene: figures.Scene, _chosen: Models
) -> dict[str, Any]:
    """Shared by all viewers, so the opening scene and an undo cost nothing."""
    return figures.picture(_scene, _chosen)
