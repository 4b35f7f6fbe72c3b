"""One benchmark's standings, with all that its charts and tables show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from dashboard.figures.tracks import TRACKS, tracks_of
from engine.display.series import Series
from engine.evaluation.benchmarks import Benchmark, benchmarks, published_for
from engine.evaluation.metrics import METRICS, headline
from engine.leaderboard import budgets, timing
from engine.leaderboard.entries import Entry, entries
from engine.leaderboard.ranking import Standing, standings
from engine.models.card import Card
from engine.recipes.schema import Track
from engine.tasks import FAMILIES
from engine.tasks.family import Family
from engine.wording import counted


@dataclass(frozen=True, eq=False)
class ResultsIndex:
    """Holds all results on one family's tasks and, for images, on one track."""

    family: Family
    cards: list[Card]  # of every eligible model, scored or not
    entries: dict[str, list[Entry]]  # by benchmark
    track: Track | None
    tracks: list[Track]  # those on which the family has models
    starts: Mapping[str, Card]  # every model by name, as a warm start may be on either track

    @classmethod
    def of(cls, family: Family, cards: Mapping[str, Card], track: Track | None = None) -> Self:
        """Collect a family's results on `track`, or by default on its first track."""
        owner = family.trained_on or family.name
        own = [card for card in cards.values() if card.recipe.family == owner]
        tracks = tracks_of(own)
        track = track or next(iter(tracks), None)
        own = [card for card in own if card.recipe.track == track]
        return cls(family, own, entries(own, cards), track, tracks, cards)

    @property
    def benchmarks(self) -> list[Benchmark]:
        """The family's benchmarks, followed by those from papers that have results."""
        run = [one for one in published_for(self.family) if one.key in self.entries]
        return benchmarks(self.family) + [one for one in run if one.family == self.family]

    def board(self, benchmark: Benchmark, metric: str = "", steps: int | None = None) -> "Board":
        metric = metric or headline(self.family)
        found = self.entries.get(benchmark.key, [])
        times = timing.fullest([entry.card for entry in found], benchmark.key)
        return Board(self, benchmark, metric, steps, standings(found, metric, steps), times)


@dataclass(frozen=True, eq=False)
class Board:
    """Holds the standings on one benchmark, by one metric and at one number of steps."""

    results: ResultsIndex
    benchmark: Benchmark
    metric: str
    steps: int | None  # None means each learner's usual number
    standings: list[Standing]
    times: timing.Timings

    @property
    def title(self) -> str:
        steps = f", at most {counted(self.steps, 'step')}" if self.steps else ""
        track = f", {TRACKS[self.results.track].title.lower()}" if self.results.track else ""
        return f"{self.benchmark.family.title}, {self.benchmark.name}{track}{steps}"

    @property
    def measure(self) -> str:
        metric = METRICS[self.metric]
        return f"{metric.title} ({metric.better} is better)"

    @property
    def leaders(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.place == 1]

    def is_short(self, standing: Standing) -> bool:
        """Tell whether a model was scored on fewer episodes than another on this board."""
        return standing.entry.row.tasks < max(other.entry.row.tasks for other in self.standings)

    def warm_start_cost(self, card: Card) -> float:
        """Return the training time of the model that this one started from, and of its starts."""
        return budgets.warm_start_cost(card, self.results.starts)

    def core_seconds(self, card: Card) -> float:
        """Return a ranked model's whole training time on one core.

        One that was trained on a GPU had the iterations that fill its budget on a processor.
        """
        card = (
            card
            if card.recipe.iterations
            else self.results.starts.get(card.recipe.start_from or "", card)
        )
        own = card.cost if card.on_cpu or not self.budget else 60 * self.budget
        return own + self.warm_start_cost(card)

    @property
    def budget(self) -> int | None:
        """The most minutes of one core that a ranked model may have trained for."""
        return budgets.minutes(self.benchmark.family.trained_on or self.benchmark.family.name)

    @property
    def seeds(self) -> int:
        """The most seeds that any of its models has."""
        return max((standing.entry.seeds for standing in self.standings), default=1)

    def lacks_seeds(self, standing: Standing) -> bool:
        """Tell whether a model was trained once, where others on this board have more seeds."""
        return standing.entry.trained and standing.entry.seeds == 1 < self.seeds

    def milliseconds(self, standing: Standing) -> float | None:
        """Return the time per episode, if known. Only the usual number of steps is timed."""
        entry = standing.entry
        cut_short = self.steps in entry.row.by_step
        return None if cut_short else self.times.of(entry.card, self.benchmark.key)


def headline_boards(cards: Mapping[str, Card]) -> Iterator[Board]:
    """Yield the first benchmark of each family that has scored models of its own, on each track."""
    for family in FAMILIES.values():
        first = ResultsIndex.of(family, cards)
        others = (ResultsIndex.of(family, cards, track) for track in first.tracks[1:])
        for results in () if family.trained_on else (first, *others):
            if (board := results.board(results.benchmarks[0])).standings:
                yield board


def series_of(standing: Standing) -> Series:
    """Return the series that names and draws a standing's model."""
    return Series.of(standing.entry.card.name)
