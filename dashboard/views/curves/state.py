"""The viewer's scene: kept in the session, mirrored in the address, and undoable."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dashboard import models
from dashboard.figures.series import Series
from dashboard.scene import OPENING, Scene
from engine.errors import FewsightError
from engine.models.model import Model

UNDO_DEPTH = 100
OWN = "own-scene"  # in the session while the page shows the visitor's own table


@dataclass
class _Session:
    scene: Scene = OPENING
    published: Scene = OPENING  # the scene in the address
    history: deque[Scene] = field(default_factory=lambda: deque(maxlen=UNDO_DEPTH + 1))
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chosen:
    models: dict[Series, Model]
    problems: list[str]  # why some of the scene's learners are missing


def _session() -> _Session:
    return st.session_state.setdefault("curves", _Session())


def scene() -> Scene:
    return _session().scene


def change(**changes: Any) -> None:
    """Change the scene, or else keep it and tell the viewer why."""
    try:
        _session().scene = scene().changed(**changes)
    except FewsightError as error:
        report(str(error))


def report(problem: str) -> None:
    if problem not in _session().problems:
        _session().problems.append(problem)


def take_problems() -> list[str]:
    problems, _session().problems = _session().problems, []
    return problems


def follow_link() -> None:
    """Take the scene from the address, unless the viewer has only just changed it."""
    session, link = _session(), st.query_params.to_dict()
    if link and session.scene == session.published:
        try:
            session.scene = Scene.from_link(link)
        except FewsightError as error:
            report(f"This link could not be opened. {error}")


def publish() -> None:
    """Make the scene a step of the history, and write it to the address."""
    session = _session()
    session.published = session.scene
    # Moving the scrubber is not a change to undo.
    still = session.scene.changed(step=None)
    if not session.history or session.history[-1] != still:
        session.history.append(still)
    if st.query_params.to_dict() != session.scene.link():
        st.query_params.from_dict(session.scene.link())


def undoable() -> bool:
    return len(_session().history) > 1


def undo() -> None:
    session = _session()
    if undoable():
        session.history.pop()
        session.scene = session.history[-1]


def available(scene: Scene) -> list[str]:
    """The learners and variants that have a model for the scene's family."""
    prefix = scene.model_name("")
    return [name.removeprefix(prefix) for name in models.cards() if name.startswith(prefix)]


def chosen(scene: Scene) -> Chosen:
    """The scene's models. One that is missing or damaged does not take the others with it."""
    found = Chosen({}, [])
    for learner in scene.learners:
        try:
            model = models.load(scene.model_name(learner))
            found.models[Series.of(learner)] = model
        except FewsightError as error:
            found.problems.append(str(error))
    return found
