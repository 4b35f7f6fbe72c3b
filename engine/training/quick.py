"""Recipes small enough to watch, and the limits on work that shares a machine with a dashboard."""

import math
from dataclasses import dataclass
from typing import cast

from engine.errors import FewsightError
from engine.learners import learner_named
from engine.learners.gradient.maml import MAML
from engine.recipes import recipe_for
from engine.recipes.control import time_steps
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.control.base import Environment
from engine.tasks.family import Family, Kind, stream
from engine.training.batches import examples_in

LARGEST_TASK = 600  # examples; the memory for attention and curvature is quadratic in them
MOST_WEIGHTS = 50_000_000  # in adapted copies of a network; with their gradients, about 1 GB
SCORED_AT_ONCE = 50  # tasks
QUICK_TIME_STEPS = {False: 20_000_000, True: 2_000_000}  # keyed by `family.simulated`
LARGEST_PRACTICE = 2e7  # a meta-batch's time steps times about the width of the network


@dataclass(frozen=True)
class Budget:
    """Holds the limits on quick training for one kind of task family.

    Batch sizes count input values, so that large images get fewer examples than small ones.
    """

    iterations: int
    ways: int
    tuning_tasks: int
    batch: int  # what a quick meta-batch holds, unless a single task is larger
    largest_batch: int


BUDGETS: dict[Kind, Budget] = {
    "curve": Budget(2000, ways=5, tuning_tasks=1000, batch=1200, largest_batch=50_000),
    "plane": Budget(1500, ways=10, tuning_tasks=200, batch=1500, largest_batch=100_000),
    "image": Budget(200, ways=5, tuning_tasks=4, batch=50_000, largest_batch=4_000_000),
}


def quick_recipe(family: str, learner: str) -> Recipe:
    """Return the shipped recipe, cut down to about a minute on one core."""
    recipe = recipe_for(f"{family}/{learner}")
    tasks = recipe.tasks()
    if isinstance(tasks, Environment):
        stages = [_cut_practice(stage, recipe, tasks) for stage in recipe.stages]
    else:
        stages = [_cut(stage, tasks) for stage in recipe.stages]
    return recipe.changed(note="", stages=stages)


def _cut_practice(stage: Train | Tune, recipe: Recipe, family: Environment) -> Train | Tune:
    if isinstance(stage, Tune):
        return stage.changed(tasks=min(stage.tasks, family.at_once))
    room = QUICK_TIME_STEPS[family.simulated] // time_steps(stage, recipe.learner, family)
    return stage.changed(iterations=min(stage.iterations, room))


def _cut(stage: Train | Tune, family: Family) -> Train | Tune:
    budget = BUDGETS[family.kind]
    shape = stage.shape.changed(ways=[min(ways, budget.ways) for ways in stage.shape.ways])
    if isinstance(stage, Tune):
        return stage.changed(shape=shape, tasks=min(stage.tasks, budget.tuning_tasks))
    room = budget.batch / (examples_in(shape, family) * math.prod(family.input_shape))
    return stage.changed(
        shape=shape,
        tasks=min(stage.tasks, max(int(room), 1)),
        iterations=min(stage.iterations, int(budget.iterations * min(max(room, 0.2), 1))),
        validation_tasks=min(stage.validation_tasks, budget.tuning_tasks, 200),
        precision="float32",  # most processors have to emulate bfloat16
    )


def _adapted_weights(recipe: Recipe, stage: Train) -> int:
    """Estimate the most adapted weights that a gradient learner holds at once; 0 for others.

    Each task has its own copy of the network at every inner step in training, and for every sample
    in evaluation.
    """
    if not issubclass(learner_named(recipe.learner, recipe.tasks()), MAML):
        return 0
    learner = cast(MAML, recipe.build())
    samples = learner.prediction_draws if learner.draw_size else 1
    training = stage.tasks * learner.training_draws * learner.options.steps
    copies = max(training * learner.kept_per_weight, SCORED_AT_ONCE * samples)
    return copies * sum(weight.numel() for weight in learner.network.initial.values())


def _check_practice(recipe: Recipe, family: Environment) -> None:
    weights = sum(weight.numel() for weight in recipe.build().parameters())
    for stage in recipe.stages:
        family.episodes(1, stage.shape, stream("trial"))
        if isinstance(stage, Train):
            most = int(LARGEST_PRACTICE / math.sqrt(weights))
            if (steps := time_steps(stage, recipe.learner, family)) > most:
                raise FewsightError(
                    f"A meta-batch would hold {steps:,} time steps; the limit here is {most:,}. "
                    "Lower the tasks, the rollouts or the network's size, or use `fewsight train`."
                )


def check(recipe: Recipe) -> None:
    """Raise an error now if a recipe is too large, or would fail only once its job started."""
    family = recipe.tasks()
    family.fingerprint()  # raises an error if the data set is missing
    if isinstance(family, Environment):
        return _check_practice(recipe, family)
    most = BUDGETS[family.kind].largest_batch // math.prod(family.input_shape)
    for stage in recipe.stages:
        if isinstance(stage, Train):
            if (examples := stage.tasks * examples_in(stage.shape, family)) > most:
                raise FewsightError(
                    f"A meta-batch would hold {examples:,} examples; the limit here is {most:,}. "
                    "Lower the tasks, shots or queries, or use `fewsight train`."
                )
            if (examples := examples_in(stage.shape, family)) > LARGEST_TASK:
                raise FewsightError(
                    f"A task would hold {examples:,} examples; the limit here is {LARGEST_TASK}. "
                    "Lower the shots or queries, or use `fewsight train`."
                )
            if (weights := _adapted_weights(recipe, stage)) > MOST_WEIGHTS:
                raise FewsightError(
                    f"Adapting would hold {weights:,} weights at once; the limit here is "
                    f"{MOST_WEIGHTS:,}. Lower the network's size, the tasks or the inner steps, "
                    "or use `fewsight train`."
                )
            if family.kind == "plane":  # drawing images would load their whole data set
                family.episodes(1, stage.shape, stream("trial"))
