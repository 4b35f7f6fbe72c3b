"""Recipes for the Bayesian MAMLs, the neural processes beside the latent one, and the GP."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.curves import GAINS, gradient_recipe
from engine.recipes.plane import CIRCLE_OPTIONS, CIRCLE_SHAPE
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

FAMILIES = ("sinusoid", "sine-line", "gp-rbf")
CALIBRATION_TASKS = 6000

# Outer steps of 16 tasks each: what one CPU core does in a few minutes at most.
ITERATIONS = {
    "sinusoid": {"cnp": 5000, "anp": 2000, "convcnp": 1500, "tnp": 2500},
    "sine-line": {"cnp": 7000, "anp": 3000, "convcnp": 2500, "tnp": 14_000},
    "gp-rbf": {"cnp": 6000, "anp": 3000, "convcnp": 4000, "tnp": 14_000},
}
# The transformer's second stage, where it is held against the Bayes reference.
POLISH: dict[str, dict[str, Any]] = {
    "sine-line": {
        "iterations": 4000,
        "shape": Shape(shots=(0, 20), queries=(24, 24), favour_few=True),
    },
    "gp-rbf": {"iterations": 7000},
}

NOTES = {
    "llama": "It trains briefly from MAML's weights. K-FAC shapes the training loss; the "
    "bands use the whole Gauss-Newton curvature.",
    "platipus": "It has MAML's network and inner loop, and learns the noise of its likelihood.",
    "maml-constant": "It has MAML's own weights.",
    "cnp": "Its decoder is also told how many points there are.",
    "anp": "Inputs are also encoded as waves of learned frequencies.",
    "convcnp": "Its U-Net runs on a ring, so that no edge gives a position away.",
    "tnp": "Unlike the published TNP-D, it is smaller, predicts a mixture of three Gaussians, "
    "encodes inputs as waves and, on random curves, biases attention towards nearby points.",
}


def _around_maml(family: str) -> Iterator[Recipe]:
    maml = gradient_recipe(family, "maml")
    train, tune = maml.stages[0], maml.stages[1].changed(tasks=CALIBRATION_TASKS)

    def like_maml(learner: str, **changes: Any) -> Recipe:
        return maml.changed(learner=learner, note=NOTES[learner], **changes)

    brief = train.changed(iterations=500, learning_rate=1e-3, validations=0)
    yield like_maml("llama", start_from=maml.name, stages=(brief, tune))
    # q(θ) reads the task from its queries, so it needs many. Squared error is not its aim, so the
    # last checkpoint is kept.
    many = train.changed(shape=train.shape.changed(queries=(30, 30)), tasks=16, validations=0)
    if family == "sine-line":
        options = maml.options | {"kl_weight": 0.3}
        yield like_maml("platipus", options=options, stages=(many, tune))
    else:
        many = many.changed(iterations=1000, learning_rate=5e-3)
        yield like_maml("platipus", start_from=maml.name, stages=(many, tune.changed(tasks=4000)))
    yield like_maml("maml-constant", start_from=maml.name, stages=(tune,))


def _processes(family: str) -> Iterator[Recipe]:
    rough = family == "gp-rbf"
    shape = Shape(shots=(0, 46 if rough else 30), queries=(24, 24), favour_few=not rough)
    options: dict[str, dict[str, Any]] = {
        "cnp": {"width": 96},
        "anp": {"width": 64},
        "convcnp": {"width": 32},
        "tnp": {"width": 48, "components": 3, "local": rough},
    }
    tune = Tune(tasks=CALIBRATION_TASKS, shape=shape.changed(shots=(1, 50), favour_few=True))
    for learner, iterations in ITERATIONS[family].items():
        train = Train(
            iterations=iterations,
            tasks=16,
            # On even sizes, ConvCNP meets too few single points to learn how unsure to be.
            shape=shape.changed(favour_few=True) if learner == "convcnp" else shape,
            learning_rate=5e-3,
            clip=1.0,
            validations=0,
        )
        after: tuple[Train | Tune, ...] = (tune,) if learner == "anp" else ()
        if learner == "tnp" and family in POLISH:
            after = (train.changed(tasks=32, learning_rate=2e-3, **POLISH[family]),)
        yield Recipe(
            family=family,
            learner=learner,
            options=GAINS[family] | options[learner],
            stages=(train, *after),
            note=NOTES[learner],
        )
    yield Recipe(family=family, learner="gp", stages=(Tune(),))


CIRCLES = Recipe(
    family="circles",
    learner="platipus",
    options=CIRCLE_OPTIONS,
    stages=(
        Train(
            iterations=1500,
            tasks=16,
            shape=CIRCLE_SHAPE.changed(queries=(40, 40)),
            learning_rate=5e-3,
            clip=1.0,
            validations=0,
        ),
    ),
    note="It has MAML's network and inner loop.",
)

RECIPES = (*(recipe for f in FAMILIES for recipe in (*_around_maml(f), *_processes(f))), CIRCLES)
