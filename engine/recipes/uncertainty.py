"""Recipes for the Bayesian MAMLs, the neural processes beside the latent one, and the GP."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.curves import GAINS, gradient_recipe
from engine.recipes.plane import CIRCLE_OPTIONS, CIRCLE_SHAPE
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

FAMILIES = ("sinusoid", "sine-line", "gp-rbf")
CALIBRATION_TASKS = 6000


def _around_maml(family: str) -> Iterator[Recipe]:
    """Each keeps MAML's network, inner loop and tuning."""
    maml = gradient_recipe(family, "maml")
    train, tune = maml.stages[0], maml.stages[1].changed(tasks=CALIBRATION_TASKS)
    yield maml.changed(learner="llama", stages=(train, tune), note="")
    many = train.changed(shape=train.shape.changed(queries=(30, 30)), validations=0)
    yield maml.changed(
        learner="platipus", options=maml.options | {"kl_weight": 0.3}, stages=(many, tune), note=""
    )
    yield maml.changed(learner="maml-constant", start_from=maml.name, stages=(tune,), note="")


def _process(
    family: str, learner: str, iterations: int, tasks: int, rate: float, **options: Any
) -> Recipe:
    shape = Shape(shots=(0, 50), queries=(24, 24), favour_few=family != "gp-rbf")
    train = Train(iterations=iterations, tasks=tasks, shape=shape, learning_rate=rate, clip=1.0)
    tune = Tune(tasks=CALIBRATION_TASKS, shape=shape.changed(shots=(1, 50), favour_few=True))
    stages = (train, tune) if learner == "anp" else (train,)
    return Recipe(family=family, learner=learner, options=GAINS[family] | options, stages=stages)


def _processes(family: str) -> Iterator[Recipe]:
    components = 3 if family == "sine-line" else 1
    yield _process(family, "cnp", 30_000, 32, 5e-3, width=96)
    yield _process(family, "anp", 20_000, 16, 3e-3, width=64)
    yield _process(family, "convcnp", 10_000, 16, 3e-3, width=32)
    yield _process(family, "tnp", 30_000, 128, 2e-3, width=64, components=components)
    yield Recipe(family=family, learner="gp", stages=(Tune(),))


CIRCLES = Recipe(
    family="circles",
    learner="platipus",
    options=CIRCLE_OPTIONS | {"kl_weight": 0.1},
    stages=(
        Train(
            iterations=8000,
            tasks=16,
            shape=CIRCLE_SHAPE.changed(queries=(40, 40)),
            validations=0,
            learning_rate=0.01,
            clip=1.0,
        ),
    ),
)

RECIPES = (*(recipe for f in FAMILIES for recipe in (*_around_maml(f), *_processes(f))), CIRCLES)
