"""From random weights to a low 5-shot error on sine waves, on the clock.

    python -m benchmarks.time_to_quality

The length of the run is fixed beforehand. Only its last weights meet the test tasks.
"""

import tempfile
import time
from pathlib import Path

import torch

from engine.device import hardware
from engine.evaluation.benchmarks import TASKS, benchmarks
from engine.evaluation.evaluate import evaluate
from engine.evaluation.statistics import Score
from engine.recipes import recipe_for
from engine.training.loop import Trainer

ITERATIONS = 300


def main() -> None:
    device, shipped = torch.device("cpu"), recipe_for("sinusoid/maml")
    stage = shipped.stages[0].changed(iterations=ITERATIONS, validations=0)
    for seed in range(3):
        recipe = shipped.changed(stages=(stage,), seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            learner = recipe.build()
            Trainer(recipe, learner, device, Path(folder) / "run").run()
            seconds = time.perf_counter() - began
        error = Score.of(
            evaluate(
                learner, benchmarks(learner.family)[0].episodes(TASKS), device=device
            ).by_metric["mse"]
        )
        print(
            f"seed {seed}: error {error.mean:.3f} ± {error.margin:.3f} "
            f"after {seconds:.1f} s on {hardware(device)}"
        )


if __name__ == "__main__":
    main()
