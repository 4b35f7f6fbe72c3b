"""Recipes for Omniglot and miniImageNet.

The papers' schedules would take days of CPU for each learner. So one Conv4 for each data set is
trained as an ordinary classifier. That is the fine-tuning model, and every other starts from it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

GRADIENT_LEARNERS = ("maml", "fomaml", "metasgd", "anil")
METRIC_LEARNERS = ("protonet", "np", "matching", "siamese", "relation")


@dataclass(frozen=True)
class Plan:
    family: str
    cells: int
    sharpness: float
    pretraining: Train
    gradient: Train
    metric: Train
    tuning: Tune
    backbone_note: str


def _train(iterations: int, tasks: int, shape: Shape, learning_rate: float, **more: Any) -> Train:
    settings = {"precision": "bfloat16", "validations": 0, "validation_tasks": 1} | more
    return Train(
        iterations=iterations, tasks=tasks, shape=shape, learning_rate=learning_rate, **settings
    )


OMNIGLOT = Plan(
    family="omniglot",
    cells=2,
    sharpness=20,
    pretraining=_train(12_000, 32, Shape.fixed(1, 1, ways=16), 5e-3, weight_decay=0.05),
    gradient=_train(600, 2, Shape(ways=(20, 20), shots=(1, 2), queries=(4, 4)), 1e-4, chunk=1),
    metric=_train(1000, 2, Shape.fixed(1, 2, ways=150), 3e-4, chunk=1),
    tuning=Tune(tasks=60, shape=Shape(ways=(20, 20), shots=(1, 2), queries=(5, 5))),
    backbone_note="Conv4-64 trained as an ordinary classifier of the training characters, with "
    "their quarter turns and mirror images as classes, and with random distortions.",
)

MINI_IMAGENET = Plan(
    family="mini-imagenet",
    cells=3,
    sharpness=12,
    pretraining=_train(14_000, 8, Shape.fixed(1, 1, ways=16), 5e-3, weight_decay=0.05),
    gradient=_train(300, 2, Shape(ways=(8, 8), shots=(1, 3), queries=(6, 6)), 1e-4, chunk=1),
    metric=_train(500, 2, Shape(ways=(16, 16), shots=(1, 3), queries=(5, 5)), 2e-4, chunk=1),
    tuning=Tune(tasks=40, shape=Shape(ways=(5, 5), shots=(1, 4), queries=(10, 10))),
    backbone_note="Conv4-64 trained as an ordinary classifier of the 64 training classes, with "
    "random crops, mirroring and colour changes.",
)


def _recipes(plan: Plan) -> Iterator[Recipe]:
    network = {"kind": "conv4", "cells": plan.cells}
    metric = {"network": network, "sharpness": plan.sharpness}
    gradient = {"network": network, "steps": 3, "test_steps": 5, "guarded": False}
    backbone = Recipe(
        family=plan.family,
        learner="finetune",
        options=gradient,
        stages=(plan.pretraining, plan.tuning),
        note=f"{plan.backbone_note} Its step sizes are tuned on validation classes.",
    )
    yield backbone
    start = f"Warm-started from {backbone.name}, a Conv4-64 trained as an ordinary classifier"

    def warm(learner: str, options: dict[str, Any], *stages: Train | Tune) -> Recipe:
        trained = isinstance(stages[0], Train)
        note = f"{start}, " + ("then meta-trained briefly." if trained else "and left unchanged.")
        recipe = backbone.changed(
            learner=learner, options=options, stages=stages, start_from=backbone.name, note=note
        )
        return recipe.with_training(
            validations=4, validation_tasks=80, validation_shape=plan.tuning.shape
        )

    for learner in GRADIENT_LEARNERS:
        yield warm(learner, gradient, plan.gradient)
    reptile = plan.gradient.changed(iterations=200, learning_rate=2e-5)
    yield warm("reptile", gradient, reptile, plan.tuning)
    for learner in METRIC_LEARNERS:
        yield warm(learner, metric, plan.metric)
    yield warm("nearest", metric, plan.tuning)


NO_CONV = Recipe(
    family="omniglot",
    learner="maml",
    variant="no-conv",
    options={
        "network": {"hidden": (256, 128, 64, 64), "context": 0, "input_gain": 1 / 255},
        "steps": 2,
        "test_steps": 3,
        "step_size": 0.03,
    },
    stages=(_train(6000, 16, Shape.fixed(1, 2, ways=20), 3e-3, precision="float32"),),
    note="The paper's network without convolutions, 256-128-64-64, here with no normalisation. "
    "It is meta-trained from scratch.",
)

RECIPES = (*_recipes(OMNIGLOT), NO_CONV, *_recipes(MINI_IMAGENET))
