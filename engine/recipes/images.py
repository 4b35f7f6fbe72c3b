"""Recipes for Omniglot and miniImageNet.

The papers' schedules would take days of CPU for each learner. So one Conv4 for each data set is
trained as an ordinary classifier. That is the fine-tuning model. ProtoNet starts from it, and the
other meta-learners from ProtoNet.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from engine.networks.conv import ConvSettings
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

GRADIENT_LEARNERS = ("maml", "fomaml", "metasgd", "anil")
METRIC_LEARNERS = ("np", "matching", "siamese", "relation")
FINE_TUNING = Tune(tasks=4, shape=Shape.fixed(2, 8))
ORIGINS = {
    "finetune": "a Conv4-64 trained as an ordinary classifier",
    "protonet": "a Conv4-64 trained as an ordinary classifier and as a ProtoNet",
}


@dataclass(frozen=True)
class Plan:
    family: str
    network: ConvSettings
    sharpness: float
    pretraining: Train
    protonet: Train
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
    network=ConvSettings(cells=1, output_gain=64),
    sharpness=16,
    pretraining=_train(4500, 8, Shape.fixed(1, 1, ways=16), 8e-3, weight_decay=0.02),
    protonet=_train(3000, 1, Shape.fixed(1, 1, ways=128), 2e-3),
    gradient=_train(100, 2, Shape(ways=(20, 20), shots=(1, 2), queries=(3, 3)), 1e-4, chunk=1),
    metric=_train(150, 1, Shape.fixed(1, 1, ways=128), 2e-4),
    tuning=Tune(tasks=12, shape=Shape.fixed(1, 4, ways=20)),
    backbone_note="Conv4-64 trained as an ordinary classifier of the training characters, with "
    "their quarter turns and mirror images as classes, and with random distortions.",
)

MINI_IMAGENET = Plan(
    family="mini-imagenet",
    network=ConvSettings(side=48, cells=3, output_gain=64),
    sharpness=12,
    pretraining=_train(1700, 2, Shape.fixed(1, 1, ways=16), 4e-3, weight_decay=0.05),
    protonet=_train(80, 1, Shape(ways=(16, 16), shots=(1, 3), queries=(4, 4)), 2e-4),
    gradient=_train(20, 1, Shape(ways=(8, 8), shots=(1, 3), queries=(6, 6)), 1e-4),
    metric=_train(60, 1, Shape(ways=(16, 16), shots=(1, 3), queries=(4, 4)), 2e-4),
    tuning=Tune(tasks=6, shape=Shape.fixed(1, 5)),
    backbone_note="Conv4-64 trained as an ordinary classifier of the 64 training classes, with "
    "random crops, mirroring and colour changes. It shrinks photos to 48×48.",
)


def _recipes(plan: Plan) -> Iterator[Recipe]:
    metric = {"network": plan.network, "sharpness": plan.sharpness}
    steps = {"steps": 2, "test_steps": 3}
    # Unguarded, a head step large enough for 1 shot oscillates at 20 ways and 5 shots.
    guarded = steps | {"network": plan.network.changed(output_gain=8), "step_size": 0.4}
    backbone = Recipe(
        family=plan.family,
        learner="finetune",
        options=guarded,
        stages=(plan.pretraining, FINE_TUNING),
        note=f"{plan.backbone_note} Its step sizes are tuned on validation classes.",
    )

    def warm(learner: str, start: str, options: dict[str, Any], *stages: Train | Tune) -> Recipe:
        origin = f"{plan.family}/{start}"
        fate = "then meta-trained" if isinstance(stages[0], Train) else "and left unchanged"
        note = f"Warm-started from {origin}, {ORIGINS[start]}, {fate}."
        return backbone.changed(
            learner=learner, options=options, stages=stages, start_from=origin, note=note
        )

    yield backbone
    yield warm("nearest", "finetune", metric, plan.tuning)
    yield warm("protonet", "finetune", metric, plan.protonet)
    for learner in GRADIENT_LEARNERS:
        yield warm(learner, "protonet", guarded, plan.gradient)
    reptile = plan.gradient.changed(iterations=40, learning_rate=2e-5)
    plain = steps | {"network": plan.network, "step_size": 0.003, "guarded": False}
    yield warm("reptile", "protonet", plain, reptile, plan.tuning)
    for learner in METRIC_LEARNERS:
        yield warm(learner, "protonet", metric, plan.metric)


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
    stages=(_train(3000, 2, Shape.fixed(1, 2, ways=20), 3e-3, precision="float32"),),
    note="The paper's network without convolutions, 256-128-64-64, here with no normalisation. "
    "It is meta-trained from scratch.",
)

# No other learner's weights are shipped for miniImageNet.
ON_PHOTOS = ("finetune", "nearest", "protonet", "maml", "np")

RECIPES = (
    *_recipes(OMNIGLOT),
    NO_CONV,
    *(recipe for recipe in _recipes(MINI_IMAGENET) if recipe.learner in ON_PHOTOS),
)
