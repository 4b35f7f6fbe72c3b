"""Recipes for classifiers of the plane."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import EpisodeSpec

CLUSTER_NETWORK = {"hidden": (64, 64), "input_gain": 0.6}
CLUSTER_OPTIONS = {"network": CLUSTER_NETWORK, "steps": 6, "step_size": 0.01}
CLUSTER_SHAPE = EpisodeSpec(ways=(2, 10), shots=(1, 5), queries=(4, 4))
ON_RINGS = ("maml", "finetune", "np", "protonet", "nearest")

CIRCLE_OPTIONS: dict[str, Any] = {
    "network": {"hidden": (64, 64)},
    "steps": 5,
    "test_steps": 5,
    "step_size": 0.03,
}
CIRCLE_SHAPE = EpisodeSpec(ways=(2, 2), shots=(1, 10), queries=(20, 20), favour_few=True)


def _dealt(family: str, classes: str) -> Iterator[Recipe]:
    """Yield every learner's recipe. The settings were chosen on clusters, and rings share them."""
    train, tune = (
        Train(iterations=2000, tasks=8, shape=CLUSTER_SHAPE, learning_rate=0.01, validations=4),
        Tune(tasks=200, shape=CLUSTER_SHAPE),
    )

    def recipe(
        learner: str, options: dict[str, Any], *stages: Train | Tune, note: str = ""
    ) -> Recipe:
        return Recipe(family=family, learner=learner, options=options, stages=stages, note=note)

    for learner in ("maml", "fomaml", "metasgd", "anil"):
        yield recipe(learner, CLUSTER_OPTIONS, train, tune)
    yield recipe("reptile", CLUSTER_OPTIONS, train, tune)
    pretrained = f"Pretrained as an ordinary classifier of {classes}."
    yield recipe("finetune", CLUSTER_OPTIONS, train, tune, note=pretrained)
    for learner in ("np", "protonet", "matching", "siamese"):
        yield recipe(learner, {"network": CLUSTER_NETWORK}, train)
    yield recipe("relation", {"network": CLUSTER_NETWORK}, train, tune)
    yield recipe("nearest", {"network": None}, tune, note="It compares the points themselves.")


def _rings() -> Iterator[Recipe]:
    recipes = _dealt("rings", "the 10 lanes that rings lie in")
    return (recipe for recipe in recipes if recipe.learner in ON_RINGS)


def _circles() -> Iterator[Recipe]:
    train, tune = (
        Train(iterations=4000, tasks=16, shape=CIRCLE_SHAPE, learning_rate=0.01, validations=4),
        Tune(tasks=500, shape=CIRCLE_SHAPE),
    )
    yield Recipe(family="circles", learner="maml", options=CIRCLE_OPTIONS, stages=(train, tune))
    yield Recipe(family="circles", learner="finetune", options=CIRCLE_OPTIONS, stages=(train, tune))


RECIPES = (
    *_dealt("clusters", "the 25 grid cells that clusters are centred in"),
    *_rings(),
    *_circles(),
)
