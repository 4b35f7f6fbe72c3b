"""The grids on which the gradient learners' settings for curves are chosen.

    python -m benchmarks.tuning [LEARNER]...

Each cell is a short run, scored on validation tasks. Every learner of TUNED gets the same cells.
LLAMA and TAML take MAML's best, and search their own weight. The winners stand in engine/recipes.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Annotated, Any

import torch
import typer

from engine.evaluation.evaluate import evaluate
from engine.evaluation.statistics import Score
from engine.learners.gradient.finetune import SearchedSteps
from engine.parallel import spread
from engine.recipes import recipe_for
from engine.recipes.curves import TUNED, network_for
from engine.tasks.family import stream
from engine.training.loop import Trainer

ACTIVATIONS = ("silu", "tanh")
STEP_SIZES = (0.001, 0.004)
OWN = {"llama": ("eta", (1e-6, 1e-4, 1e-3, 1e-2)), "taml": ("weight", (0.01, 0.1, 1.0))}
ITERATIONS = 1000

Cell = tuple[str, dict[str, Any], dict[str, Any]]  # a learner, its options and its training


def cells(family: str, learner: str) -> Iterator[Cell]:
    if learner in OWN:
        name, values = OWN[learner]
        return ((learner, {name: value}, {}) for value in values)
    return (
        (learner, {"network": network_for(family, units), "step_size": size}, {"dense_muon": muon})
        for units, muon, size in product(ACTIVATIONS, (False, True), STEP_SIZES)
    )


def validation_error(family: str, cell: Cell) -> Score:
    torch.set_num_threads(1)
    name, options, training = cell
    recipe = recipe_for(f"{family}/{name}").with_training(iterations=ITERATIONS, **training)
    network = options.get("network", recipe.options["network"])
    options = options | {"network": network | {"context": recipe.options["network"]["context"]}}
    recipe = recipe.changed(options=recipe.options | options, stages=recipe.stages[:1])
    learner, shape = recipe.build(), recipe.stages[0].shape
    Trainer(recipe, learner, torch.device("cpu")).run()
    with torch.no_grad():
        if isinstance(learner, SearchedSteps):
            learner.search_step_sizes(learner.family.episodes(150, shape, stream("search")))
    episodes = learner.family.episodes(1000, shape, stream("tuning"), "validation")
    return Score.of(evaluate(learner, [episodes], detail="headline").headline)


def main(
    learners: Annotated[list[str] | None, typer.Argument()] = None,
    family: str = "sinusoid",
    workers: int = 2,
) -> None:
    grid = [cell for learner in learners or [*TUNED, *OWN] for cell in cells(family, learner)]
    for cell, error in zip(
        grid, spread(partial(validation_error, family), grid, workers), strict=True
    ):
        print(*cell, f"{error.mean or math.inf:.4f} ± {error.margin or 0:.4f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
