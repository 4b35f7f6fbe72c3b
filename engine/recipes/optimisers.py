"""Recipes for the learners that change how a gradient step is taken or judged, and for TAML."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.curves import TUNED, gradient_recipe
from engine.recipes.schema import Recipe

RANDOM_START = "It steps from random weights, and is trained on the loss that it descends."
TAML_WEIGHT = 0.1  # the best on validation tasks, from benchmarks/tuning.py


def _on_sinusoid(learner: str, options: dict[str, Any], note: str, **training: Any) -> Recipe:
    maml = gradient_recipe("sinusoid", "maml")
    train, tune = maml.stages
    return maml.changed(
        learner=learner,
        options={"network": maml.options["network"]} | options,
        stages=(train.changed(**training), tune),
        note=note,
    )


def _curves() -> Iterator[Recipe]:
    yield _on_sinusoid(
        "lstm-optimiser",
        {"steps": 10, "step_size": 0.02},
        f"{RANDOM_START} Its LSTM has 8 units, where the paper's has two layers of 20.",
        iterations=1000,
        tasks=6,
        learning_rate=0.02,
    )
    yield _on_sinusoid(
        "policy-optimiser",
        {"steps": 10, "step_size": 0.001},
        f"{RANDOM_START} It learns by REINFORCE, where the paper uses guided policy search.",
        iterations=1500,
        tasks=8,
        learning_rate=0.01,
        dense_muon=False,
    )
    yield _on_sinusoid(
        "meta-lstm",
        {"step_size": 0.001},
        "It has MAML's network. Its LSTM has 6 units, where the paper's has 20.",
        iterations=2500,
        tasks=10,
    )
    yield _on_sinusoid(
        "meta-critic",
        {"step_size": 0.02},
        "Every task's actor starts from random weights, and takes 5 steps of Adam in training and "
        "100 after it. The critic also judges 16 unlabelled inputs across the range.",
        learning_rate=5e-3,
        tasks=16,
    )
    yield _on_sinusoid(
        "taml",
        {"step_size": TUNED["maml"].step_size, "weight": TAML_WEIGHT},
        "It has MAML's network and training, and the Theil index as its penalty, with a weight "
        "that was chosen on validation tasks. There it gains nothing clear over MAML.",
    )


RECIPES = tuple(_curves())
