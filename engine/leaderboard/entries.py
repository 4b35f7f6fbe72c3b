"""A model's scores on one benchmark, over its episodes and over the seeds of its training."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from engine.evaluation.statistics import Estimate, Score, joint_margin
from engine.leaderboard.budgets import within_budget
from engine.leaderboard.results import RetrainedRow, Row, current_result, unpack
from engine.learners import learner_named
from engine.models.card import Card
from engine.recipes import SHIPPED_RECIPES
from engine.recipes.versions import PRETRAINED


@dataclass(frozen=True)
class Entry:
    """Pairs a model's card with its row on one benchmark, and with the rows of other seeds."""

    card: Card
    row: Row
    retrained: tuple[RetrainedRow, ...] = ()
    over_budget: bool = False

    @property
    def seeds(self) -> int:
        """The number of times that its recipe was trained."""
        return 1 + len(self.retrained)

    @property
    def trained(self) -> bool:
        """Whether a seed had a say in its weights, which may be another model's."""
        return bool(self.card.recipe.iterations or self.card.recipe.start_from)

    def score(self, metric: str, steps: int | None = None) -> Score:
        """Return the score after `steps` if that was recorded, or else the final score.

        Only the headline metric is recorded at earlier steps. For the metrics that rank, the mean
        and its interval are over seeds and episodes. All else is of the stored weights.
        """
        step = self.row.by_step.get(-1 if steps is None else steps)
        own = step.score if step else self.row.scores[metric]
        if not self.retrained or metric not in self.row.episodes:
            return own
        blocks = self.blocks(metric, steps)
        half = joint_margin(blocks.mean(0), blocks.mean(1))
        return Score.rounded(blocks.mean(), half, math.inf if own.median is None else own.median)

    def blocks(self, metric: str, steps: int | None) -> np.ndarray:
        """Return the mean score of each seed on each block of episodes: [seeds, blocks]."""
        others = [row.blocks(metric, steps) for row in self.retrained]
        return np.stack([self.row.blocks(metric, steps), *others])

    def values(self, metric: str, steps: int | None) -> np.ndarray:
        """Return the stored weights' score on each episode or, given `steps`, on each block."""
        episodes = self.row.episodes
        return unpack(episodes[metric]) if steps is None else self.row.blocks(metric, steps)

    @property
    def diverged(self) -> float:
        """The share of episodes in which the model diverged, over all seeds."""
        return fmean([self.row.diverged, *(row.diverged for row in self.retrained)])

    @property
    def reference(self) -> bool:
        """Whether the model is an oracle, which is shown for reference and gets no place."""
        return learner_named(self.card.recipe.learner).about.oracle

    @property
    def control_for(self) -> str | None:
        """The learner that it is an ablation of, or a shipped variant of with another budget."""
        name, learner = self.card.name, self.card.recipe.learner
        variant = "@" in name.removesuffix(PRETRAINED) and name in SHIPPED_RECIPES
        return learner_named(learner).about.control_for or (learner if variant else None)

    @property
    def ranked(self) -> bool:
        """Whether it competes, unlike a reference, a control or a model with more training."""
        return not (self.reference or self.control_for or self.over_budget)


@dataclass(frozen=True)
class Difference:
    """Holds the mean paired difference between two models' scores."""

    mean: float
    margin: float  # half the width of its 95% interval
    episodes: int  # that both met


def entries(cards: Iterable[Card], starts: Mapping[str, Card] = {}) -> dict[str, list[Entry]]:
    """Group the models' current rows by benchmark. Their warm starts may be among `starts`."""
    found: dict[str, list[Entry]] = {}
    cards = list(cards)
    named = {**starts, **{card.name: card for card in cards}}
    for card in cards:
        result, over = current_result(card), not within_budget(card, named)
        for row in result.rows:
            others = (seed.rows.get(row.key) for seed in result.retrainings.values())
            retrained = tuple(other for other in others if other and other.matches(row))
            found.setdefault(row.key, []).append(Entry(card, row, retrained, over))
    return found


def learning_curve(card: Card) -> dict[float, Estimate]:
    """Return the mean and range of a recipe's validation scores, by the share of its run.

    They come from its retrainings. A model that has none gives the score on its card alone.
    """
    histories = [seed.history for seed in current_result(card).retrainings.values() if seed.history]
    if not histories and card.validation.value is not None:
        histories = [((1.0, card.validation.value),)]
    curve = {}
    # Runs are validated at slightly different points, so all are read at those of the sparsest.
    for share, _ in min(histories, key=len, default=()):
        scores = [float(np.interp(share, run[:, 0], run[:, 1])) for run in map(np.array, histories)]
        curve[share] = Estimate(fmean(scores), min(scores), max(scores))
    return curve


def difference(entry: Entry, other: Entry, metric: str, steps: int | None) -> Difference | None:
    """Return `entry`'s score minus `other`'s on their shared episodes, or None if unpairable.

    Pairing cancels the variation in the episodes' difficulty, but not the luck of training.
    """
    row, theirs = entry.row, other.row
    if (row.data, row.shape, row.seed) != (theirs.data, theirs.shape, theirs.seed):
        return None
    singly = steps is None and not (row.whole or theirs.whole or entry.retrained or other.retrained)
    own, others = (
        side.values(metric, None)[None] if singly else side.blocks(metric, steps)
        for side in (entry, other)
    )
    pairs = min(own.shape[1], others.shape[1])
    own, others = own[:, :pairs], others[:, :pairs]
    if pairs < 2 or not np.isfinite(np.r_[own, others]).all():
        return None
    gaps = own.mean(0) - others.mean(0)
    twins = entry.card.recipe.learner == other.card.recipe.learner
    luck = [*_luck(own, twins and other.seeds == 1), *_luck(others, twins and entry.seeds == 1)]
    episodes = pairs * (1 if singly else row.block)
    return Difference(float(gaps.mean()), joint_margin(gaps, *luck), episodes)


def _luck(scores: np.ndarray, lone_twin: bool) -> list[np.ndarray]:
    """Return the seeds' means, if there are several.

    A rival of the same learner that has one seed is taken to vary as much. Its one run adds a whole
    variance to that of their mean, so they are spread accordingly.
    """
    seeds = len(scores)
    return [scores.mean(1) * math.sqrt(1 + seeds * lone_twin)] if seeds > 1 else []
