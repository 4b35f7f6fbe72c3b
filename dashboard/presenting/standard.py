"""The standard report: the tour's scenes, the main standings, the studies and the methods."""

from collections.abc import Iterator
from dataclasses import replace

from dashboard.figures import methods
from dashboard.figures.leaderboard import sections
from dashboard.figures.leaderboard.board import ResultsIndex
from dashboard.presenting.stops import stops
from dashboard.report import Section, Table, render
from dashboard.views.curves import page as curves
from dashboard.views.curves.scene import CurvesScene
from dashboard.views.studies import figures as studies
from engine.models import store
from engine.studies import STUDIES
from engine.studies.running import latest
from engine.tasks import FAMILIES

LEAD = (
    "Meta-learning practises on many small tasks, so that a new one takes only a few examples. "
    "This report shows how that looks, how well it works, and where it fails."
)


def standard() -> bytes:
    """Return the standard report's file."""
    found = [*_scenes(), *_standings()]
    for study in STUDIES.values():
        found += studies.sections(study, latest(study))
    return render("Learning from a few examples", [*found, _methods()], LEAD)


def _scenes() -> Iterator[Section]:
    for stop in stops():
        if isinstance(stop.scene, CurvesScene):
            section = curves.VIEW.section(stop.scene)
            yield replace(section, title=stop.title, text=(stop.sentence,))


def _standings() -> Iterator[Section]:
    """Yield the headline benchmark of each family that has models of its own, on each track."""
    cards = store.cards()
    for family in FAMILIES.values():
        if not family.trained_on:
            first = ResultsIndex.of(family, cards)
            for results in (
                first,
                *(ResultsIndex.of(family, cards, track) for track in first.tracks[1:]),
            ):
                board = results.board(results.benchmarks[0])
                yield from sections.standings(board) if board.standings else ()


def _methods() -> Section:
    rows = [
        (methods.title(about), about.idea, about.use_when, about.paper)
        for members in methods.grouped().values()
        for about in members
    ]
    return Section(
        title="The methods", table=Table(("Method", "Idea", "Choose it when", "Source"), rows)
    )
