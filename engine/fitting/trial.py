"""One fold: train every method, choose among them on validation tasks, and score them."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np
import torch
from scipy import stats
from torch import Tensor

from engine.card import Card, Validation
from engine.device import hardware
from engine.evaluation.metrics import LEVEL
from engine.fitting.folds import Fold
from engine.fitting.plan import META, METHODS, PLAIN, Plan
from engine.learners.base import Learner
from engine.learners.baseline.population import EmpiricalGP
from engine.model import Model
from engine.recipes.schema import Recipe
from engine.store import serialise
from engine.tasks.columns import TableDescription
from engine.tasks.episode import Episodes, Shape, each, in_chunks
from engine.tasks.family import Split, stream
from engine.training.loop import Progress, Trainer

CPU = torch.device("cpu")  # these networks are too small to gain from a GPU
# A fold's test or validation episodes. With too few of each task, the luck of its support rows
# would drown the differences between methods.
REPEATS, FEWEST_EPISODES, MOST_EPISODES = 10, 300, 2000
QUERIES = 32
WORTHWHILE = 0.02  # a smaller gain in error is not worth a more involved method

News = Progress | float | None  # of a method: how its training goes, or its validation error
Report = Callable[[str, News], None]


@dataclass(frozen=True)
class Scores:
    """For each held-out task, in the user's units."""

    squared: np.ndarray  # mean squared error: [tasks]
    covered: np.ndarray  # the share of rows inside the 95% interval: [tasks]
    by_shots: np.ndarray  # mean squared error of the longer tasks: [tasks, shot counts]


@dataclass(frozen=True)
class Trial:
    description: TableDescription
    held_out: np.ndarray
    models: dict[str, Model]
    scores: dict[str, Scores]
    meta: str  # the meta-learner that validation favours
    chosen: str  # that one, or a plain method


def run_trial(fold: Fold, plan: Plan, folds: int, ladder: list[int], report: Report) -> Trial:
    """`ladder` holds the sizes of support set at which error is traced."""
    family, splits = fold.family, fold.rows.splits

    def episodes(split: Split, tasks: Tensor, shots: int, share: float = 1) -> Episodes:
        count = share * min(max(REPEATS * len(tasks), FEWEST_EPISODES), MOST_EPISODES)
        repeats = max(int(count) // len(tasks), 1)
        shape, generator = Shape.fixed(shots, QUERIES), stream("fit", split, shots, plan.seed)
        return family.episodes_of(tasks.repeat_interleave(repeats), shape, generator)

    validating = episodes("validation", splits["validation"], plan.shots)
    testing = episodes("test", splits["test"], plan.shots)
    longer = splits["test"][fold.rows.starts.diff()[splits["test"]] > ladder[-1]]
    climbing = episodes("test", longer, ladder[-1], 0.25) if len(longer) else None
    unit = family.target.scale**2
    models, scores, errors = {}, {}, {}
    for method in METHODS:
        report(method, None)
        began, recipe = time.monotonic(), plan.recipe(method, fold.description, folds)
        learner = recipe.build(family)
        Trainer(recipe, learner, CPU, None, partial(report, method)).run()
        errors[method] = _squared(learner.eval(), validating)
        report(method, float(np.sqrt(errors[method].mean() * unit)))
        if isinstance(learner, EmpiricalGP):
            # Validation tasks have served their turn, and these models need none to stop on.
            learner.estimate(fold.with_validation)
        model = models[method] = _stored(recipe, learner, plan, errors[method] * unit, began)
        scores[method] = Scores(
            _squared(model.learner, testing) * unit,
            _covered(model.learner, testing),
            _by_shots(model.learner, climbing, ladder) * unit,
        )
    return Trial(fold.description, splits["test"].numpy(), models, scores, *choose(errors))


def choose(errors: dict[str, np.ndarray]) -> tuple[str, str]:
    """The meta-learner and the method to use, from each validation task's squared error.

    Networks were stopped at their best on these same tasks, which flatters them. So one replaces
    the empirical-Bayes GP only when a paired test finds it better.
    """

    def best(methods: tuple[str, ...]) -> str:
        return min(methods, key=lambda method: errors[method].mean())

    meta, plain = best(META), best(PLAIN)
    gains = errors["ebgp"] - errors[meta]
    if len(gains) < 2 or gains.mean() <= stats.t.ppf(LEVEL, len(gains) - 1) * stats.sem(gains):
        meta = "ebgp"

    def beats(method: str, other: str) -> bool:
        return errors[method].mean() < (1 - WORTHWHILE) ** 2 * errors[other].mean()

    simplest = next(method for method in PLAIN if not beats(plain, method))
    return meta, meta if beats(meta, plain) else simplest


def _by_task(values: list[Tensor], episodes: Episodes) -> np.ndarray:
    """The mean over each task's episodes. A learner that diverged has an infinite error."""
    means = torch.cat(values).double().view(len(episodes.task.unique()), -1).mean(1)
    return means.nan_to_num(np.inf, np.inf).numpy()


@torch.no_grad()
def _squared(learner: Learner, episodes: Episodes) -> np.ndarray:
    losses = [learner.query_loss(learner.answer(c.support), c.query) for c in in_chunks(episodes)]
    return _by_task(losses, episodes)


@torch.no_grad()
def _covered(learner: Learner, episodes: Episodes) -> np.ndarray:
    shares = []
    for support, query, _ in in_chunks(episodes):
        mixture = learner.answer(support).distribution(query.x)
        assert mixture is not None
        shares.append(query.average((mixture.cdf(query.y[..., 0]) - 0.5).abs() <= LEVEL / 2))
    return _by_task(shares, episodes)


def _by_shots(learner: Learner, episodes: Episodes | None, ladder: list[int]) -> np.ndarray:
    """The support set grows while the queries stay, so only the number of labels differs."""
    if episodes is None:
        return np.empty((0, len(ladder)))
    support = episodes.support
    fewer = (each(itemgetter(np.s_[:, :shots]), support) for shots in ladder)
    return np.stack([_squared(learner, episodes._replace(support=part)) for part in fewer], 1)


def _stored(
    recipe: Recipe, trained: Learner, plan: Plan, errors: np.ndarray, began: float
) -> Model:
    """The model as it will be loaded: rebuilt from its recipe, without the table's rows."""
    learner, state = recipe.build(), trained.state_dict()
    learner.load_state_dict(state)
    error = float(errors.mean())
    card = Card(
        recipe=recipe,
        key=recipe.key(hashlib.sha256(serialise(state)).hexdigest()),
        parameters=sum(parameter.numel() for parameter in learner.parameters()),
        training_seconds=round(time.monotonic() - began, 1),
        hardware=hardware(CPU),
        torch_version=torch.__version__,
        validation=Validation(
            benchmark=f"{plan.shots}-shot",
            metric="mse",
            tasks=len(errors),
            value=error if np.isfinite(error) else None,
        ),
    )
    return Model(card, learner.eval().requires_grad_(False), CPU)
