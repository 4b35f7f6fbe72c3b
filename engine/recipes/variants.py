"""Recipes for MAML's relatives on curves, with its network and inner loop."""

from engine.recipes.curves import GAINS, gradient_options, gradient_shape
from engine.recipes.schema import Recipe, Train, Tune

RECIPES = tuple(
    Recipe(
        family=family,
        learner=learner,
        options=gradient_options(family),
        stages=(Train(iterations=20_000, shape=gradient_shape(family)), Tune()),
    )
    for family in GAINS
    for learner in ("metasgd", "anil", "reptile")
)
