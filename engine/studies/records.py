"""What a study measured, one file for each."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from engine.evaluation.statistics import Estimate, Score
from engine.paths import SHIPPED, home
from engine.settings import Settings
from engine.versioned import Versioned


class Point(Settings):
    panel: str
    series: str
    x: float | str
    score: Score
    tasks: int


class Slice(Settings):
    """A plane through a learner's starting weights, with the start at its origin."""

    series: str
    axes: tuple[tuple[float, ...], tuple[float, ...]]
    captured: float  # the share of the paths' squared length that lies in the plane
    tasks: tuple[str, ...]
    losses: tuple[tuple[tuple[float, ...], ...], ...]  # [task][second axis][first axis]
    paths: tuple[tuple[tuple[float, float, float], ...], ...]  # [task][step]: place and true loss


class TrialResult(Settings):
    """One trial's findings."""

    points: tuple[Point, ...] = ()
    slices: tuple[Slice, ...] = ()
    data: str = ""  # the fingerprint of the data set, if there is one
    hardware: str = ""
    seconds: float = 0


def over_seeds(scores: list[Score]) -> Estimate:
    """Return the range of several training seeds' means or, for one model, its 95% interval."""
    means = [float("inf") if score.mean is None else score.mean for score in scores]
    margin = (scores[0].margin or 0) if len(scores) == 1 else 0
    return Estimate(fmean(means), min(means) - margin, max(means) + margin)


Line = dict[float | str, Estimate]


class Findings(Versioned):
    study: str
    runs: dict[
        str, TrialResult
    ]  # by trial: its arguments, with the hash of each model that it read

    def encoded(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    def points(self) -> Iterator[Point]:
        return (point for run in self.runs.values() for point in run.points)

    @property
    def slices(self) -> list[Slice]:
        return [plane for run in self.runs.values() for plane in run.slices]

    def lines(self, panel: str) -> dict[str, Line]:
        """A panel's series, each with its estimate at every x."""
        scores: dict[str, dict[float | str, list[Score]]] = {}
        for point in self.points():
            if point.panel == panel:
                scores.setdefault(point.series, {}).setdefault(point.x, []).append(point.score)
        return {
            series: {x: over_seeds(seeds) for x, seeds in line.items()}
            for series, line in scores.items()
        }


def findings_path(name: str, *, shipped: bool) -> Path:
    return (SHIPPED if shipped else home()) / "studies" / f"{name}.json"
