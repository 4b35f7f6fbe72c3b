"""Recipes for MAML, its rivals and the latent neural process on curves."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

# What brings each family's inputs and values to a size that suits a network.
GAINS: dict[str, dict[str, float]] = {
    "sinusoid": {"input_gain": 1.0, "output_gain": 2.0},
    "amplitude": {"input_gain": 1.0, "output_gain": 1.0},
    "sine-line": {"input_gain": 1.0, "output_gain": 3.0},
    "gp-rbf": {"input_gain": 5.0, "output_gain": 1.0},
}

SAME_AS_MAML = "It has the same network and the same guarded inner loop as MAML."


def gradient_options(family: str) -> dict[str, Any]:
    """The one network and inner loop that all gradient learners of a family share."""
    return {"network": {"hidden": (40, 40), **GAINS[family]}}


def gradient_shape(family: str) -> Shape:
    return Shape(shots=(1, 10))


def _recipes(family: str) -> Iterator[Recipe]:
    options, shape = gradient_options(family), gradient_shape(family)
    stages = (Train(iterations=20_000, shape=shape), Tune())
    yield Recipe(family=family, learner="maml", options=options, stages=stages)
    yield Recipe(family=family, learner="fomaml", options=options, stages=stages)
    yield Recipe(family=family, learner="finetune", options=options, stages=stages)
    yield Recipe(family=family, learner="scratch", options=options, stages=(Tune(),))
    few = Shape(shots=(0, 50), queries=(20, 20), favour_few=True)
    yield Recipe(
        family=family, learner="np", options=GAINS[family], stages=(Train(shape=few, tasks=32),)
    )
    yield Recipe(family=family, learner="bayes")


PAPER = Recipe(
    family="sinusoid",
    learner="maml",
    variant="paper",
    options={
        "network": {"hidden": (40, 40), "activation": "relu", "context": 0, "initial_std": 0.01},
        "steps": 1,
        "step_size": 0.01,
        "learn_step_sizes": False,
        "guarded": False,
    },
    stages=(
        Train(
            iterations=70_000,
            shape=Shape.fixed(shots=10, queries=10),
            learning_rate=1e-3,
            schedule="constant",
            clip=None,
            validations=0,
        ),
        Tune(shape=Shape(shots=(5, 10), queries=(20, 20))),  # bands only; it diverges on fewer
    ),
    note="The paper's own recipe: a 1-40-40-1 ReLU network, one inner step of 0.01 on 10 points, "
    "70,000 iterations. Nothing guards its steps, so it can diverge on fewer points.",
)

RECIPES = (*(recipe for family in GAINS for recipe in _recipes(family)), PAPER)
