"""The verdict on meta-learning from the held-out tasks, in numbers and in words."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.evaluation.statistics import Estimate
from engine.fitting.comparison import WORTHWHILE, FoldResult, Scores
from engine.fitting.plan import METHODS, PLAIN, Plan
from engine.learners import LEARNERS
from engine.tasks.columns import Column

FEWEST_TASKS = 10  # with fewer, resampled intervals are not to be trusted
RULED_OUT = 0.1  # "no benefit" rules out a gain of this size
NEGLIGIBLE = 1e-3  # an error below this share of the target's spread
RESAMPLES = 2000

Outcome = Literal["helps", "no benefit", "too few tasks to tell"]


@dataclass(frozen=True)
class Standing:
    """Holds one method's error and interval coverage on the held-out tasks."""

    error: Estimate  # root mean squared, in the target's units
    coverage: float  # of the 95% intervals
    by_shots: tuple[float, ...]  # the error at each of the verdict's `shot_counts`


@dataclass(frozen=True)
class Verdict:
    """Says whether meta-learning helps on a table, and holds the evidence."""

    outcome: Outcome
    method: str  # the one that most folds chose
    votes: int
    folds: int
    rival: str  # the best method that does no meta-learning, judged with hindsight
    recommended: Standing  # each fold's own choice, on that fold's held-out tasks
    standings: dict[str, Standing]
    gain: Estimate  # the share by which meta-learning lowers the rival's error
    tasks: int
    shot_counts: tuple[int, ...]
    plan: Plan
    target: str

    @property
    def labels_needed(self) -> float | None:
        """The shots that the rival needs to match the recommended method.

        It is interpolated between the shot counts, and None if the largest is not enough.
        """
        start = self.shot_counts.index(self.plan.shots)
        goal, errors = self.recommended.by_shots[start], self.standings[self.rival].by_shots
        for index in range(start, len(errors)):
            if errors[index] <= goal:
                between = [index, max(index - 1, start)]
                return float(
                    np.interp(goal, np.take(errors, between), np.take(self.shot_counts, between))
                )
        return None

    @property
    def headline(self) -> str:
        """The outcome, in one sentence."""
        method, rival = title(self.method), title(self.rival)
        if self.outcome == "helps":
            return (
                f"Meta-learning helps: {method} has {self.gain.value:.0%} less error than {rival}, "
                "the best method that does no meta-learning."
            )
        if self.outcome == "no benefit":
            return f"No benefit: {rival} does about as well or better without meta-learning."
        return f"Too few tasks to tell whether meta-learning would do better than {rival}."

    @property
    def details(self) -> list[str]:
        """The sentences that support the headline, with errors, gain and coverage."""
        shots, ours, theirs = self.plan.shots, self.recommended, self.standings[self.rival]
        rows = f"{shots} {'earliest' if self.plan.forecast else 'random'} row{'s' * (shots > 1)}"
        against = f"; {title(self.rival)} has {spelled(theirs.error)}" * (self.method != self.rival)
        lines = [
            f"From a new task's {rows}, the recommended method, {title(self.method)}, predicts "
            f"{self.target} with a typical error of {spelled(ours.error)}{against}.",
            f"Over {self.tasks:,} held-out tasks, the gain from meta-learning lies between "
            f"{self.gain.low:.0%} and {self.gain.high:.0%} (95% interval).",
        ]
        if self.outcome == "helps" and self.shot_counts[-1] > shots:
            needed, rival = self.labels_needed, title(self.rival)
            if needed is None:
                lines.append(
                    f"It saves more than {self.shot_counts[-1] - shots} labels a task: with "
                    f"{self.shot_counts[-1]} rows, {rival} still does worse than it does "
                    f"with {shots}."
                )
            else:
                lines.append(
                    f"It saves about {needed - shots:.1f} labels a task: {rival} needs "
                    f"{needed:.1f} rows to match its {shots}."
                )
        lines.append(f"Its 95% intervals held {ours.coverage:.0%} of the held-out rows.")
        if self.votes < self.folds:
            lines.append(
                f"Validation tasks chose {title(self.method)} in {self.votes} of {self.folds} "
                "folds. Each fold is scored with its own choice."
            )
        return lines

    @property
    def table(self) -> tuple[list[str], list[list[str]]]:
        """The results table: its headings, and a row for each method from best to worst."""
        ranked = sorted(self.standings.items(), key=lambda pair: pair[1].error.value)
        return ["Method", "Meta-learns", "Error (RMSE, 95% interval)", "95% coverage"], [
            [title(name), "no" if name in PLAIN else "yes", spelled(s.error), f"{s.coverage:.0%}"]
            for name, s in ranked
        ]


def title(method: str) -> str:
    """Return a method's display name."""
    return LEARNERS[method].about.title


def figure(value: float) -> str:
    """Format a number to three significant digits, without an exponent at everyday sizes."""
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def spelled(estimate: Estimate) -> str:
    """Format an estimate as "value (low to high)"."""
    return f"{figure(estimate.value)} ({figure(estimate.low)} to {figure(estimate.high)})"


def judge(
    trials: Sequence[FoldResult], plan: Plan, shot_counts: Sequence[int], target: Column
) -> Verdict:
    """Pool the folds' test scores into a verdict, with paired bootstrap intervals over tasks."""

    def joined(pick: Callable[[FoldResult], str]) -> Scores:
        parts = (vars(trial.scores[pick(trial)]).values() for trial in trials)
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    scores = {method: joined(lambda _, method=method: method) for method in METHODS}  # type: ignore[misc]
    chosen, meta = joined(lambda trial: trial.chosen), joined(lambda trial: trial.meta)
    rival = min(PLAIN, key=lambda method: scores[method].squared.mean())
    tasks = len(chosen.squared)
    # The same resamples serve every method, so that differences are paired.
    picks = np.random.default_rng(plan.seed).integers(tasks, size=(RESAMPLES, tasks))
    picks[0] = np.arange(tasks)

    def errors(of: Scores) -> np.ndarray:
        return np.sqrt(of.squared[picks].mean(1))

    def estimate(values: np.ndarray) -> Estimate:
        return Estimate(
            *map(float, (values[0], *np.quantile(values, (0.025, 0.975), method="nearest")))
        )

    def gain_of(of: Scores) -> Estimate:
        # Between two errors that are both next to nothing, a ratio would be all rounding.
        theirs = errors(scores[rival])
        return estimate((theirs - errors(of)) / theirs.clip(NEGLIGIBLE * target.scale))

    def standing(of: Scores) -> Standing:
        by_shots = tuple(np.sqrt(of.by_shots.mean(0)).tolist())
        return Standing(estimate(errors(of)), float(of.covered.mean()), by_shots)

    votes = Counter(trial.chosen for trial in trials)
    method = max(METHODS, key=votes.__getitem__)  # a tie goes to the simpler
    outcome: Outcome = "too few tasks to tell"
    gain = gain_of(meta)
    if tasks >= FEWEST_TASKS:
        if method not in PLAIN and gain_of(chosen).low > WORTHWHILE:
            outcome, gain = "helps", gain_of(chosen)
        elif gain.high < RULED_OUT:
            outcome = "no benefit"
    return Verdict(
        outcome=outcome,
        method=method,
        votes=votes[method],
        folds=len(trials),
        rival=rival,
        recommended=standing(chosen),
        standings={method: standing(of) for method, of in scores.items()},
        gain=gain,
        tasks=tasks,
        shot_counts=tuple(shot_counts),
        plan=plan,
        target=target.name,
    )
