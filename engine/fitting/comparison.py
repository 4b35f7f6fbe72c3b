"""One fold: train every method, choose among them on validation tasks, and score them."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import cast

import numpy as np
import torch
from scipy import stats
from torch import Tensor

from engine.device import hardware
from engine.evaluation.evaluate import evaluate
from engine.evaluation.metrics import LEVEL
from engine.fitting.folds import Fold
from engine.fitting.plan import META, METHODS, PLAIN, Plan
from engine.learners.base import Learner, MetaLearner
from engine.learners.baseline.population import EmpiricalGP
from engine.models.card import Card, Validation
from engine.models.model import Model
from engine.models.store import serialise
from engine.progress import Progress
from engine.recipes.schema import Recipe
from engine.tasks.columns import TableDescription
from engine.tasks.episode import Episodes, EpisodeSpec, tree_map
from engine.tasks.family import Split, stream
from engine.training.loop import Trainer

CPU = torch.device("cpu")  # these networks are too small to gain from a GPU
# Episodes per test or validation task, and bounds on their total. With too few for each task, the
# random choice of support rows would drown the differences between methods.
REPEATS, FEWEST_EPISODES, MOST_EPISODES = 10, 300, 2000
QUERIES = 32
WORTHWHILE = 0.02  # a smaller gain in error is not worth a more involved method

OnValidated = Callable[[str, float], None]  # called with a method and its validation error


@dataclass(frozen=True)
class Scores:
    """Holds one method's scores on each held-out task, in the user's units."""

    squared: np.ndarray  # mean squared error: [tasks]
    covered: np.ndarray  # the share of rows inside the 95% interval: [tasks]
    by_shots: np.ndarray  # mean squared error of the longer tasks: [tasks, shot counts]


@dataclass(frozen=True)
class FoldResult:
    """Holds each method's model and test scores on one fold, and which ones validation chose."""

    description: TableDescription
    held_out: np.ndarray
    models: dict[str, Model]
    scores: dict[str, Scores]
    meta: str  # the meta-learner that validation favours
    chosen: str  # that one, or a plain method


def compare_on(
    fold: Fold,
    plan: Plan,
    folds: int,
    shot_counts: list[int],
    progress: Mapping[str, Progress],
    on_validated: OnValidated,
) -> FoldResult:
    """Train, validate and test every method on one fold.

    `shot_counts` holds the sizes of support set at which error is traced.
    """
    family, splits = fold.family, fold.rows.splits

    def episodes(split: Split, tasks: Tensor, shots: int, share: float = 1) -> Episodes:
        count = share * min(max(REPEATS * len(tasks), FEWEST_EPISODES), MOST_EPISODES)
        repeats = max(int(count) // len(tasks), 1)
        shape, generator = EpisodeSpec.fixed(shots, QUERIES), stream("fit", split, shots, plan.seed)
        return family.episodes_of(tasks.repeat_interleave(repeats), shape, generator)

    validating = episodes("validation", splits["validation"], plan.shots)
    testing = episodes("test", splits["test"], plan.shots)
    longer = splits["test"][fold.rows.starts.diff()[splits["test"]] > shot_counts[-1]]
    climbing = episodes("test", longer, shot_counts[-1], 0.25) if len(longer) else None
    unit = family.target.scale**2
    models, scores, errors = {}, {}, {}
    for method in METHODS:
        progress[method](0, 1)
        began, recipe = time.monotonic(), plan.recipe(method, fold.description, folds)
        learner = cast(Learner, recipe.build(family))
        Trainer(recipe, learner, CPU, progress=progress[method]).run()
        errors[method] = _squared(learner.eval(), validating)
        on_validated(method, float(np.sqrt(errors[method].mean() * unit)))
        if isinstance(learner, EmpiricalGP):
            # These models need no early stopping, so once validated they can use those tasks too.
            learner.estimate(fold.with_validation)
        model = models[method] = _stored(recipe, learner, plan, errors[method] * unit, began)
        tested = evaluate(model.learner, [testing], detail="cheap").by_metric
        scores[method] = Scores(
            _by_task(tested["mse"], testing) * unit,
            _by_task(tested["coverage"], testing),
            _by_shots(model.learner, climbing, shot_counts) * unit,
        )
    return FoldResult(fold.description, splits["test"].numpy(), models, scores, *choose(errors))


def choose(errors: dict[str, np.ndarray]) -> tuple[str, str]:
    """Return the best meta-learner and the method to use, from validation tasks' squared errors.

    Networks were early-stopped on these same tasks, which flatters them. So one replaces the
    empirical-Bayes GP only when a paired test finds it better.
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


def _by_task(values: Tensor, episodes: Episodes) -> np.ndarray:
    """Average over each task's episodes. A learner that diverged has an infinite error."""
    means = values.double().view(len(episodes.task.unique()), -1).mean(1)
    return means.nan_to_num(np.inf, np.inf).numpy()


def _squared(learner: MetaLearner, episodes: Episodes) -> np.ndarray:
    return _by_task(evaluate(learner, [episodes], detail="headline").headline, episodes)


def _by_shots(
    learner: MetaLearner, episodes: Episodes | None, shot_counts: list[int]
) -> np.ndarray:
    """Return the mean squared error at each support size: [tasks, shot counts].

    The support set grows while the queries stay the same, so only the number of labels differs.
    """
    if episodes is None:
        return np.empty((0, len(shot_counts)))
    support = episodes.support
    fewer = (tree_map(itemgetter(np.s_[:, :shots]), support) for shots in shot_counts)
    return np.stack([_squared(learner, episodes._replace(support=part)) for part in fewer], 1)


def _stored(
    recipe: Recipe, trained: Learner, plan: Plan, errors: np.ndarray, began: float
) -> Model:
    """Return the model as it will be loaded: rebuilt from its recipe, without the table's rows."""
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
