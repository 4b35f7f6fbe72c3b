"""Plane: the viewer's labelled points, and each learner's decision regions."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
import streamlit as st
from pydantic import Field, model_validator

from dashboard import models, pins, sidebar, workers
from dashboard.components.bridge import mount, receive
from dashboard.figures.classify import plane as figures
from dashboard.figures.series import Series
from dashboard.report import scenes
from dashboard.sidebar import Models
from dashboard.text import plain
from dashboard.views.classify import controls, opened
from dashboard.views.classify.controls import kept
from engine.errors import FewsightError
from engine.evaluation.classifying import Labelled, plane_task
from engine.settings import Settings
from engine.tasks import FAMILIES
from engine.tasks.episode import EpisodeSpec
from engine.tasks.plane import PlaneFamily

KEY = "classify-plane"
OPENING = "rings"  # on clusters distance alone does well, so the learners nearly tie
MOST_POINTS = 200
MOST_SHOTS = 10
TEST_POINTS = 120
COSTLY_STEPS = 100  # summed over the learners
PLANE_FAMILIES = {name: f for name, f in FAMILIES.items() if isinstance(f, PlaneFamily)}

Coordinate = Annotated[float, Field(ge=-100, le=100)]
Point = tuple[Coordinate, Coordinate, Annotated[int, Field(ge=0)]]


class Board(Settings):
    """All that the panels depend on. The browser sends it back with each request for a preview."""

    family: str
    learners: tuple[str, ...] = Field(min_length=1, max_length=controls.MOST_LEARNERS["plane"])
    ways: int = Field(ge=2, le=figures.MOST_CLASSES)
    shots: int = Field(ge=1, le=MOST_SHOTS)
    seed: int = Field(ge=0, le=sidebar.MOST_SEED)
    steps: int = Field(ge=0, le=controls.MOST_STEPS)
    # None: the points that the task was sampled with.
    points: tuple[Point, ...] | None = Field(None, max_length=MOST_POINTS)
    tested: bool = True
    episode: opened.Opened | None = None  # in place of the seed's task

    @model_validator(mode="after")
    def _fits_the_family(self) -> Self:
        if self.family not in PLANE_FAMILIES:
            raise ValueError(f"family: choose one of {', '.join(PLANE_FAMILIES)}")
        if any(not name.startswith(f"{self.family}/") for name in self.learners):
            raise ValueError(f"learners: each must be a model of {self.family}")
        if self.episode and self.episode.benchmark.family.name != self.family:
            raise ValueError(f"episode: it must be one of {self.family}")
        classes = len(figures.class_marks(PLANE_FAMILIES[self.family]))
        if any(label >= classes for *_, label in self.points or ()):
            raise ValueError(f"points: this task has {classes} classes")
        return self

    @property
    def task(self) -> str:
        return f"{self.family} {self.ways} {self.shots} {self.seed} {self.episode}"

    def scene(self) -> figures.Scene:
        family = PLANE_FAMILIES[self.family]
        tests = TEST_POINTS if family.labels else TEST_POINTS // self.ways
        shape = EpisodeSpec.fixed(self.shots, tests, self.ways)
        task = self.episode.task() if self.episode else plane_task(family, shape, self.seed)
        sampled = task.support._replace(x=task.support.x.clip(*family.x_range))
        rows = np.reshape(figures.as_rows(sampled) if self.points is None else self.points, (-1, 3))
        support = Labelled(rows[:, :2], rows[:, 2].astype(int))
        return figures.Scene(family, support, task.query if self.tested else None, self.steps)


def show() -> None:
    with st.sidebar:
        name = st.selectbox(
            "Task family",
            sorted(PLANE_FAMILIES, key=lambda name: name != OPENING),
            format_func=lambda name: PLANE_FAMILIES[name].title,
            **kept("plane-family"),
        )
        family = PLANE_FAMILIES[name]
        chosen = controls.choose_learners("plane", name)
        if episode := opened.current(name):
            ways, shots, seed = episode.benchmark.shape.ways[0], episode.benchmark.shape.shots[0], 0
            steps = controls.choose_steps(f"opened-{episode.steps}", episode.steps)
        else:
            ways, shots = _choose_size(family)
            usual = max((model.learner.default_steps for model in chosen.values()), default=10)
            steps = controls.choose_steps(f"plane-{name}", min(usual, controls.MOST_STEPS))
            seed = sidebar.choose_seed("classify-plane-seed", "New task")
    if not chosen:
        return sidebar.ask_for_learners()
    names = tuple(model.name for model in chosen.values())
    board = Board(
        family=name, learners=names, ways=ways, shots=shots, seed=seed, steps=steps, episode=episode
    )
    _panels(board, chosen)
    sidebar.explain("classify-rules", chosen, f"**{family.title}.** {family.description}")


def preview(query: Mapping[str, str]) -> dict[str, Any]:
    """The panels in mid-drag: one step of the board in `query`, without a run of the page."""
    asked, chosen = _asked(query)
    return workers.run(_picture, asked.board, chosen, asked.step)


def steps(query: Mapping[str, str]) -> dict[str, Any]:
    """The regions at every step, for a viewer who reaches for the scrubber."""
    asked, chosen = _asked(query)
    return _every_step(asked.board, chosen, outline=False)


def _asked(query: Mapping[str, str]) -> tuple["_Preview", Models]:
    asked = _Preview.parsed(query.get("request", ""))
    return asked, {Series.of(name): models.load(name) for name in asked.board.learners}


class _Preview(Settings):
    board: Board
    step: int = Field(0, ge=0, le=controls.MOST_STEPS)


def _choose_size(family: PlaneFamily) -> tuple[int, int]:
    help = "Changing this samples new points. Undo brings yours back."
    if family.labels:
        points = st.slider("Points", 1, MOST_SHOTS, 1, help=help, **kept("plane-points"))
        return len(family.labels), points
    return (
        st.slider("Classes", 2, figures.MOST_CLASSES, 5, help=help, **kept("plane-ways")),
        st.slider("Points of each class", 1, MOST_SHOTS, 1, help=help, **kept("plane-shots")),
    )


@st.fragment
def _panels(board: Board, chosen: Models) -> None:
    # Each family keeps the viewer's points until another task is sampled from it.
    edits = st.session_state.setdefault("classify-edits", {})
    if (last := edits.pop(board.family, None)) and last.task == board.task:
        board = board.changed(points=last.points, tested=last.tested)
    if message := receive(KEY):
        try:
            board = board.changed(points=message.get("points"), tested=message.get("tested", True))
        except FewsightError as error:
            st.toast(plain(str(error)))
    edits[board.family] = board
    title = PLANE_FAMILIES[board.family].title
    pins.offer(
        lambda: scenes.section("plane", _every_step(board, chosen, outline=False), title, chosen)
    )
    mount("plane", _every_step(board, chosen, outline=True), key=KEY)


def _every_step(board: Board, chosen: Models, *, outline: bool) -> dict[str, Any]:
    digests = [model.card.digest for model in chosen.values()]
    state = {"board": board.model_dump(), "task": board.task, "limit": MOST_POINTS}
    return _cached(board.model_dump_json(), outline, digests, chosen) | state


@st.cache_resource(max_entries=32, show_spinner=False)
def _cached(board: str, outline: bool, digests: list[str], _chosen: Models) -> dict[str, Any]:
    """Shared by all viewers, so the opening scene and an undo cost nothing."""
    asked = Board.model_validate_json(board)
    costly = asked.steps * len(asked.learners) > COSTLY_STEPS
    return workers.run(_picture, asked, _chosen, None, outline, costly=costly)


def _picture(
    board: Board, chosen: Models, only: int | None, outline: bool = False
) -> dict[str, Any]:
    return figures.picture(board.scene(), chosen, only, outline)
