"""The one grid on which every gradient learner's settings for curves are chosen.

    python -m benchmarks.tuning

Each cell is a short run, scored on validation tasks. The winners stand in engine/recipes/curves.py.
"""

import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import torch
import typer

from engine.recipes.curves import TUNED, gradient_recipe
from engine.recipes.schema import Train
from engine.tasks.family import stream
from engine.training.loop import Trainer

LEARNING_RATES = (0.002, 0.01)
STEP_SIZES = (0.001, 0.01, 0.1)
ITERATIONS = 800


def validation_error(family: str, learner: str, learning_rate: float, step_size: float) -> float:
    torch.set_num_threads(1)
    recipe = gradient_recipe(family, learner)
    train, tune = recipe.stages
    assert isinstance(train, Train)
    recipe = recipe.changed(
        options=recipe.options | {"step_size": step_size},
        stages=(
            train.changed(iterations=ITERATIONS, learning_rate=learning_rate, validations=0),
            tune.changed(tasks=150),
        ),
    )
    model = recipe.build()
    with tempfile.TemporaryDirectory() as folder:
        Trainer(recipe, model, torch.device("cpu"), Path(folder) / "run", lambda _: None).run()
    episodes = model.family.episodes(1000, train.shape, stream("tuning"), "validation")
    with torch.no_grad():
        errors = model.query_loss(model.answer(episodes.support), episodes.query)
    return float(errors.mean().nan_to_num(math.inf))


def main(family: str = "sinusoid", workers: int = 2) -> None:
    cells = list(product([family], TUNED, LEARNING_RATES, STEP_SIZES))
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        errors = pool.map(validation_error, *zip(*cells, strict=True))
        for (_, learner, learning_rate, step_size), error in zip(cells, errors, strict=True):
            print(f"{learner:10} {learning_rate:<6} {step_size:<6} {error:.4f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
