"""How many iterations of an image recipe fit a budget of processor time on this machine.

    python -m benchmarks.budgets omniglot/maml omniglot/protonet [--minutes 20]

It times a few seconds of its first stage on one thread, so it needs the data sets.
"""

import time
from contextlib import suppress

import torch
import typer

from engine.commands.terminal import print_table
from engine.errors import Stopped
from engine.recipes import recipe_for
from engine.recipes.images import BUDGET_MINUTES
from engine.recipes.schema import Recipe
from engine.training.loop import Trainer, TrainingState

WARM_UP_SECONDS = 1.0


def seconds_per_iteration(recipe: Recipe, seconds: float) -> float:
    marks: list[tuple[int, float]] = []

    def report(now: TrainingState) -> None:
        if now.seconds > WARM_UP_SECONDS:
            marks.append((now.done, time.process_time()))
        if marks and marks[-1][1] > marks[0][1] + seconds:
            raise Stopped

    with suppress(Stopped):
        Trainer(recipe, recipe.build(), torch.device("cpu"), monitor=report).run()
    (first, began), *_, (last, ended) = marks
    return (ended - began) / (last - first)


def main(models: list[str], minutes: float | None = None, seconds: float = 4.0) -> None:
    torch.set_num_threads(1)
    rows = []
    for recipe in map(recipe_for, models):
        each = seconds_per_iteration(recipe, seconds)
        fitting = 60 * (minutes or BUDGET_MINUTES[recipe.family]) / each
        rows.append(
            [recipe.name, f"{1000 * each:.1f}", f"{fitting:,.0f}", f"{recipe.iterations:,}"]
        )
    print_table(["model", "ms an iteration", "iterations that fit", "in its recipe"], rows)


if __name__ == "__main__":
    typer.run(main)
