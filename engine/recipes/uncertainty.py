"""Recipes for the Bayesian MAMLs, the neural processes beside the latent one, and the GP."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.curves import GAINS, gradient_options, gradient_shape
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

FAMILIES = ("sinusoid", "sine-line", "gp-rbf")
CALIBRATE = Tune(tasks=6000)


def _bayesian(family: str) -> Iterator[Recipe]:
    options, shape = gradient_options(family), gradient_shape(family)
    yield Recipe(
        family=family,
        learner="llama",
        options=options,
        stages=(Train(iterations=20_000, shape=shape), CALIBRATE),
    )
    train = Train(iterations=20_000, shape=shape.changed(queries=(30, 30)), validations=0)
    yield Recipe(family=family, learner="platipus", options=options, stages=(train, CALIBRATE))
    yield Recipe(
        family=family,
        learner="maml-constant",
        options=options,
        start_from=f"{family}/maml",
        stages=(CALIBRATE,),
    )
    yield Recipe(family=family, learner="gp", stages=(Tune(),))


def _process(
    family: str, learner: str, iterations: int, tasks: int, rate: float, **options: Any
) -> Recipe:
    shape = Shape(shots=(0, 50), queries=(24, 24), favour_few=family != "gp-rbf")
    train = Train(iterations=iterations, tasks=tasks, shape=shape, learning_rate=rate, clip=1.0)
    return Recipe(family=family, learner=learner, options=GAINS[family] | options, stages=(train,))


def _processes(family: str) -> Iterator[Recipe]:
    components = 3 if family == "sine-line" else 1
    yield _process(family, "cnp", 30_000, 32, 3e-3, width=96)
    yield _process(family, "anp", 20_000, 16, 3e-3)
    yield _process(family, "convcnp", 10_000, 16, 3e-3, width=32)
    yield _process(family, "tnp", 30_000, 128, 2e-3, components=components)


RECIPES = tuple(recipe for f in FAMILIES for recipe in (*_bayesian(f), *_processes(f)))
