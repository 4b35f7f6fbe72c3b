"""Boards and their figures, made once for all viewers and kept until a score or a model changes."""

from dataclasses import dataclass, field
from functools import lru_cache

from dashboard.figures.leaderboard import overview, sections
from dashboard.figures.leaderboard.board import ResultsIndex, headline_boards
from dashboard.figures.section import Section
from dashboard.live import models
from engine.files import stamps
from engine.leaderboard import results
from engine.models.card import Card
from engine.recipes.schema import Track
from engine.tasks.family import Family

KEPT = 64


@dataclass(frozen=True)
class Edition:
    """Holds the models' cards, and equals another edition if no card or result has changed."""

    cards: dict[str, Card] = field(compare=False)
    stamps: tuple[object, ...]


def edition() -> Edition:
    """Return the present edition."""
    cards = models.cards()
    # The cards are read again only when one changes, and an edition keeps their id from reuse.
    return Edition(cards, (id(cards), stamps(results.files())))


@lru_cache(KEPT)
def index(now: Edition, family: Family, track: Track | None = None) -> ResultsIndex:
    """Collect a family's results on a track."""
    return ResultsIndex.of(family, now.cards, track)


@lru_cache(1)
def summary(now: Edition) -> Section:
    """Return the overview of all families."""
    return overview.section(list(headline_boards(now.cards)))


@lru_cache(KEPT)
def unreadable(now: Edition, among: ResultsIndex | None) -> list[str]:
    """Name the result files that are passed over, of some models or of all."""
    return results.unreadable(among.cards if among else now.cards.values())


# An index and a board equal only themselves, so these too follow the edition.
board = lru_cache(KEPT)(ResultsIndex.board)
standings = lru_cache(KEPT)(sections.standings)
