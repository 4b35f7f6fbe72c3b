"""What a study measured, one file for each."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from pydantic import Field

from engine.evaluation.statistics import Estimate, Score, margin
from engine.paths import SHIPPED, home
from engine.settings import Settings, unset
from engine.versioned import Versioned


class Point(Settings):
    """Holds one score of a series, at one x of a panel."""

    panel: str
    series: str
    x: float | str
    score: Score
    tasks: int
    # The means of equal runs of its tasks, for paired comparisons.
    blocks: tuple[float, ...] = Field((), exclude_if=lambda means: not means)
    choice: str | None = Field(None, exclude_if=unset)  # what was picked on validation tasks


class Slice(Settings):
    """Holds the loss landscape on a plane whose origin is a learner's starting weights."""

    series: str
    axes: tuple[tuple[float, ...], tuple[float, ...]]
    captured: float  # the share of the paths' squared length that lies in the plane
    tasks: tuple[str, ...]
    losses: tuple[tuple[tuple[float, ...], ...], ...]  # [task][second axis][first axis]
    paths: tuple[tuple[tuple[float, float, float], ...], ...]  # [task][step]: place and true loss


class TrialResult(Settings):
    """Holds what one trial measured, and the hardware and time that it took."""

    points: tuple[Point, ...] = ()
    slices: tuple[Slice, ...] = ()
    data: str = ""  # the fingerprint of the data set, if there is one
    hardware: str = ""
    seconds: float = 0


class Paired(Estimate):
    """Is one model's estimate, which can be set against another's on the same tasks."""

    blocks: tuple[float, ...] = ()

    def apart(self, other: Estimate) -> bool:
        """Tell whether the paired difference is clear or, with nothing to pair, the bands part.

        Pairing cancels the difficulty of the tasks that both met, and stays valid if they met none.
        """
        if isinstance(other, Paired) and len(self.blocks) == len(other.blocks) > 1:
            gaps = np.subtract(self.blocks, other.blocks)
            return bool(abs(gaps.mean()) > margin(gaps))
        return super().apart(other)


def over_seeds(scores: list[Score]) -> Estimate:
    """Return the range of several training seeds' means or, for one model, its 95% interval."""
    means = [float("inf") if score.mean is None else score.mean for score in scores]
    half = (scores[0].margin or 0) if len(scores) == 1 else 0
    return Estimate(fmean(means), min(means) - half, max(means) + half)


def _estimate(seeds: list[Point]) -> Estimate:
    estimate = Paired(*over_seeds([point.score for point in seeds]))
    if len(seeds) == 1:  # between seeds, the luck of training counts too
        estimate.blocks = seeds[0].blocks
    return estimate


Line = dict[float | str, Estimate]


class Findings(Versioned):
    """Holds the results of all of a study's trials."""

    format: int = 2  # format 1 lacks the points' blocks
    study: str
    # Keyed by trial: its arguments, with the hash of each model that it read.
    runs: dict[str, TrialResult]

    def encoded(self) -> bytes:
        """Return the findings as JSON without indentation."""
        return self.model_dump_json().encode() + b"\n"

    def points(self) -> Iterator[Point]:
        """Iterate over the points of all trials."""
        return (point for run in self.runs.values() for point in run.points)

    @property
    def slices(self) -> list[Slice]:
        """The loss landscapes of all trials."""
        return [plane for run in self.runs.values() for plane in run.slices]

    def lines(self, panel: str) -> dict[str, Line]:
        """Return a panel's series, each with its estimate over seeds at every x."""
        found: dict[str, dict[float | str, list[Point]]] = {}
        for point in self.points():
            if point.panel == panel:
                found.setdefault(point.series, {}).setdefault(point.x, []).append(point)
        return {
            series: {x: _estimate(seeds) for x, seeds in line.items()}
            for series, line in found.items()
        }

    def at(self, panel: str, x: float | str) -> dict[str, Estimate]:
        """Return the estimate of each of a panel's series that has one at `x`."""
        return {series: line[x] for series, line in self.lines(panel).items() if x in line}

    def choices(self, panel: str, series: str) -> dict[float | str, str]:
        """Return what was picked on validation tasks for a series, at each x that had a choice."""
        points = (p for p in self.points() if (p.panel, p.series) == (panel, series))
        return {point.x: point.choice for point in points if point.choice}


def findings_path(name: str, *, shipped: bool) -> Path:
    """Return the path of a study's shipped findings, or of the user's own."""
    return (SHIPPED if shipped else home()) / "studies" / f"{name}.json"
