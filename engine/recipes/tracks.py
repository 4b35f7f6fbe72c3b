"""Which image model each name ships: the one trained from scratch, or the pretrained one."""

from collections.abc import Iterator

from engine.recipes import images, papers, pretrained
from engine.recipes.schema import Recipe
from engine.recipes.versions import MOVED_TO_PRETRAINED

FROM_SCRATCH = (*images.RECIPES, *papers.RECIPES)
# The from-scratch recipes whose weights ship. The others can be trained, and until they are, a
# name that the pretrained track has means that track's model.
TRAINED = MOVED_TO_PRETRAINED | {
    recipe.name for recipe in FROM_SCRATCH if recipe.family == "omniglot"
} - {pretrained.UNPENALISED_TAML.name}


def _shipped() -> Iterator[Recipe]:
    yield from (recipe for recipe in FROM_SCRATCH if recipe.name in TRAINED)
    for recipe in pretrained.RECIPES:
        yield recipe.changed(variant="pretrained") if recipe.name in MOVED_TO_PRETRAINED else recipe


def _unshipped() -> Iterator[Recipe]:
    """Where the pretrained track has its name, a recipe is called `@from-scratch`."""
    taken = {recipe.name for recipe in pretrained.RECIPES} - TRAINED
    for recipe in FROM_SCRATCH:
        if recipe.name in taken:
            start = recipe.start_from and recipe.start_from + "@from-scratch" * (
                recipe.start_from in taken
            )
            variant = f"{recipe.variant}-from-scratch" if recipe.variant else "from-scratch"
            yield recipe.changed(variant=variant, start_from=start)
        elif recipe.name not in TRAINED:
            yield recipe


RECIPES = tuple(_shipped())
UNSHIPPED = tuple(_unshipped())
