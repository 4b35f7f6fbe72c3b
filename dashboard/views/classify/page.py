"""The Classify page's choice of view."""

from collections.abc import Callable
from typing import Any

from dashboard.live import page
from dashboard.live.scene import Scene
from dashboard.views.classify.episodes import page as episodes
from dashboard.views.classify.episodes.scene import EpisodeScene
from dashboard.views.classify.plane import page as plane
from dashboard.views.classify.plane.scene import PlaneScene
from dashboard.views.classify.sketch import page as sketch
from dashboard.views.classify.sketch.scene import SketchScene

VIEWS: dict[type[Scene], Callable[[Any], None]] = {
    PlaneScene: plane.show,
    SketchScene: sketch.show,
    EpisodeScene: episodes.show,
}


def show() -> None:
    """Draw the page."""
    state = page.open_view(list(VIEWS))
    page.view_switcher(list(VIEWS), state)
    VIEWS[state.kind](state)
