"""Recipes for the learners of curves that read a sequence or write weights."""

from typing import Any

from engine.recipes.curves import GAINS
from engine.recipes.schema import Recipe, Train
from engine.tasks.episode import EpisodeSpec

POINTS = EpisodeSpec(shots=(0, 20), queries=(16, 16), favour_few=True)


def _train(
    iterations: int, tasks: int, shape: EpisodeSpec, learning_rate: float, **more: Any
) -> Train:
    settings = {"clip": 1.0, "validations": 0, "validation_tasks": 1} | more
    return Train(
        iterations=iterations, tasks=tasks, shape=shape, learning_rate=learning_rate, **settings
    )


RECIPES = (
    Recipe(
        family="sinusoid",
        learner="snail",
        options=GAINS["sinusoid"] | {"width": 32, "filters": 24, "length": 8},
        stages=(_train(7000, 24, POINTS, 4e-3),),
        note="It is smaller than the paper's, and predicts a spread as well as a value.",
    ),
    Recipe(
        family="sinusoid",
        learner="hypernetwork",
        options=GAINS["sinusoid"] | {"width": 64},
        stages=(_train(12_000, 32, POINTS, 5e-3),),
        note="It writes a 1-32-32 network from a code of 16 numbers.",
    ),
)
