"""Ranking models that met the same episodes, by their paired differences from the leader."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import scipy  # loads a submodule on first use, which keeps it off the way to the first chart

from engine.card import Card
from engine.evaluation.benchmarks import BLOCK
from engine.evaluation.metrics import METRICS
from engine.evaluation.results import Row, current_result, unpack
from engine.evaluation.scoring import Score
from engine.learners.baseline.bayes import BayesReference


@dataclass(frozen=True)
class Entry:
    card: Card
    row: Row

    def score(self, metric: str, steps: int | None = None) -> Score:
        """After at most `steps`. Only the headline metric is measured on the way."""
        step = self.row.by_step.get(-1 if steps is None else steps)
        return step.score if step else self.row.scores[metric]

    def values(self, metric: str, steps: int | None) -> np.ndarray:
        """Each episode's score or, given `steps`, each block's."""
        if steps in self.row.by_step:
            return unpack(self.row.by_step[steps].blocks)
        values = unpack(self.row.episodes[metric])
        whole = len(values) // BLOCK * BLOCK
        return values if steps is None else values[:whole].reshape(-1, BLOCK).mean(1)

    @property
    def diverged(self) -> float:
        """The share of episodes."""
        score = self.row.scores.get("diverged")
        return (score and score.mean) or 0.0

    @property
    def reference(self) -> bool:
        """The Bayes reference is a yardstick for the others, not their rival."""
        return self.card.recipe.learner == BayesReference.about.name

    def extremes(self) -> dict[str, int]:
        """The numbers of its best, median and worst episodes."""
        metric = self.row.metric
        order = np.argsort(_sign(metric) * self.values(metric, None), kind="stable")
        return {
            "best": int(order[0]),
            "median": int(order[len(order) // 2]),
            "worst": int(order[-1]),
        }


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float  # half the width of its 95% interval


@dataclass(frozen=True)
class Standing:
    entry: Entry
    score: Score
    place: int | None  # None for the Bayes reference; all that tie with the leader have 1
    gap: Difference | None = None  # its score minus the leader's, where they can be paired


def entries(cards: Iterable[Card]) -> dict[str, list[Entry]]:
    """The models' current rows, by benchmark."""
    found: dict[str, list[Entry]] = {}
    for card in cards:
        for row in current_result(card).rows:
            found.setdefault(row.key, []).append(Entry(card, row))
    return found


def standings(board: Iterable[Entry], metric: str, steps: int | None = None) -> list[Standing]:
    """Best first, of the entries that have the metric."""

    def badness(entry: Entry) -> float:
        mean = entry.score(metric, steps).mean
        return math.inf if mean is None else _sign(metric) * mean

    ordered = sorted((entry for entry in board if metric in entry.row.scores), key=badness)
    rivals = [entry for entry in ordered if not entry.reference]
    # A short run could lead by luck, so the leader is the best of the fullest.
    fullest = max((entry.row.tasks for entry in rivals), default=0)
    leader = next((entry for entry in rivals if entry.row.tasks == fullest), None)
    table = []
    for entry in ordered:
        gap = leader and entry is not leader and difference(entry, leader, metric, steps)
        table.append(Standing(entry, entry.score(metric, steps), None, gap or None))
    ranked = [standing for standing in table if not standing.entry.reference]
    first = [s for s in ranked if s.entry is leader or (leader and _ties(s, leader, metric))]
    rest = [standing for standing in ranked if standing not in first]
    places = {id(s): 1 for s in first} | {id(s): n for n, s in enumerate(rest, len(first) + 1)}
    return [replace(standing, place=places.get(id(standing))) for standing in table]


def difference(entry: Entry, other: Entry, metric: str, steps: int | None) -> Difference | None:
    """Over the episodes that both met. Pairing cancels how hard each one is."""
    row, theirs = entry.row, other.row
    if (row.data, row.shape, row.seed) != (theirs.data, theirs.shape, theirs.seed):
        return None
    own, others = entry.values(metric, steps), other.values(metric, steps)
    count = min(len(own), len(others))
    if count < 2 or not np.isfinite(np.r_[own[:count], others[:count]]).all():
        return None
    gaps = own[:count] - others[:count]
    margin = scipy.special.stdtrit(count - 1, 0.975) * gaps.std(ddof=1) / math.sqrt(count)
    return Difference(float(gaps.mean()), float(margin))


def _ties(standing: Standing, leader: Entry, metric: str) -> bool:
    # One episode that diverges makes an interval so wide that it would tie with anything.
    gap, steady = standing.gap, standing.entry.diverged <= leader.diverged
    return gap is not None and steady and _sign(metric) * gap.mean <= gap.margin


def _sign(metric: str) -> int:
    return 1 if METRICS[metric].better == "lower" else -1
