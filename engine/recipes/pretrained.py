"""Recipes of the pretrained track, on which every learner adapts much the same features.

One Conv4 for each data set is trained as an ordinary classifier. That is the fine-tuning model.
ProtoNet starts from it, and the other meta-learners from ProtoNet.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.networks.stored import StoredConvSettings
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import EpisodeSpec

ORIGINS = {
    "finetune": "a Conv4 trained as an ordinary classifier",
    "protonet": "a Conv4 trained as an ordinary classifier and as a ProtoNet",
}
OUTPUT_GAIN = 8
LINE_SEARCH = {"line_search": True, "safety_net": False}
# Where the learners of this track differ from those that train their own embeddings.
OWN_OPTIONS: dict[str, dict[str, Any]] = {
    "matching": {"full_context": False},
    "relation": {"residual": True, "hidden": 32},
}
PROTOTYPE_HEAD = " Its first step builds a prototype head, and gradient steps follow."
PHOTO_EPISODES = EpisodeSpec(ways=(16, 16), shots=(1, 3), queries=(4, 4))


@dataclass(frozen=True)
class Plan:
    """Holds a data set's network, and the stages of each kind of learner on it."""

    family: str
    network: StoredConvSettings
    logit_scale: float
    pretraining: Train
    protonet: Train
    gradient: Train
    tuning: Tune
    backbone_note: str

    @property
    def metric_options(self) -> dict[str, Any]:
        return {"network": self.network, "logit_scale": self.logit_scale}

    @property
    def gradient_options(self) -> dict[str, Any]:
        return {
            "network": self.network,
            "steps": 2,
            "test_steps": 2,
            "step_size": 0.05,
            **LINE_SEARCH,
            # The first step then gives a prototype classifier of the metric learners' logit_scale.
            "first_step_size": self.logit_scale / OUTPUT_GAIN**2,
        }

    def warm(
        self, learner: str, start: str, options: dict[str, Any], *stages: Train | Tune
    ) -> Recipe:
        """Return the recipe of a learner that starts from another model of this data set."""
        fate = "then meta-trained" if isinstance(stages[0], Train) else "and left unchanged"
        head = PROTOTYPE_HEAD if "first_step_size" in options else ""
        return Recipe(
            family=self.family,
            learner=learner,
            options=options,
            stages=stages,
            start_from=f"{self.family}/{start}",
            note=f"Warm-started from {ORIGINS[start]}, {fate}.{head}",
        )


def _train(
    iterations: int, tasks: int, shape: EpisodeSpec, learning_rate: float, **more: Any
) -> Train:
    settings = {"precision": "bfloat16", "validations": 0, "validation_tasks": 1} | more
    return Train(
        iterations=iterations, tasks=tasks, shape=shape, learning_rate=learning_rate, **settings
    )


_pretrain = partial(_train, shape=EpisodeSpec.fixed(1, 1, ways=16), muon=True)
_meta_train = partial(_train, tasks=1, muon=True, log_learning_rate=0.02)

OMNIGLOT = Plan(
    family="omniglot",
    network=StoredConvSettings(channels=(32, 64, 96, 128), cells=1, output_gain=OUTPUT_GAIN),
    logit_scale=16,
    pretraining=_pretrain(8000, 4, learning_rate=8e-3, weight_decay=0.02),
    protonet=_meta_train(3000, shape=EpisodeSpec.fixed(1, 1, ways=160), learning_rate=2e-3),
    gradient=_meta_train(
        400, shape=EpisodeSpec(ways=(32, 32), shots=(1, 3), queries=(3, 3)), learning_rate=1e-4
    ),
    tuning=Tune(tasks=16, shape=EpisodeSpec(ways=(20, 20), shots=(1, 3), queries=(4, 4))),
    backbone_note="Conv4 trained as an ordinary classifier of the training characters, with "
    "their quarter turns and mirror images as classes, and with random distortions.",
)

MINI_IMAGENET = Plan(
    family="mini-imagenet",
    network=StoredConvSettings(
        channels=(32, 64, 128, 128), patch=2, cells=3, output_gain=OUTPUT_GAIN
    ),
    logit_scale=12,
    pretraining=_pretrain(30_000, 2, learning_rate=3e-3, weight_decay=0.05),
    protonet=_meta_train(300, shape=PHOTO_EPISODES, learning_rate=1e-4),
    gradient=_meta_train(150, shape=PHOTO_EPISODES.changed(ways=(8, 8)), learning_rate=5e-5),
    tuning=Tune(tasks=20, shape=EpisodeSpec(shots=(1, 5), queries=(8, 8))),
    backbone_note="Conv4 trained as an ordinary classifier of the 64 training classes, with "
    "random crops, mirroring and colour changes.",
)


def _recipes(plan: Plan) -> Iterator[Recipe]:
    """Yield the four models that each data set has on this track."""
    yield Recipe(
        family=plan.family,
        learner="finetune",
        options=plan.gradient_options,
        stages=(plan.pretraining, plan.tuning),
        note=f"{plan.backbone_note} Its step sizes are tuned on validation classes.",
    )
    yield plan.warm("nearest", "finetune", plan.metric_options, plan.tuning)
    yield plan.warm("protonet", "finetune", plan.metric_options, plan.protonet)
    yield plan.warm("maml", "protonet", plan.gradient_options, plan.gradient)


def _more_on_photos(plan: Plan) -> Iterator[Recipe]:
    """Yield the learners that only miniImageNet has on this track."""
    gradient = plan.gradient_options
    for learner in ("fomaml", "metasgd", "anil"):
        yield plan.warm(learner, "protonet", gradient, plan.gradient)
    yield plan.warm(
        "reptile", "protonet", gradient, plan.gradient.changed(iterations=100), plan.tuning
    )
    train = _meta_train(150, shape=PHOTO_EPISODES, learning_rate=5e-5)
    for learner in ("np", "matching", "siamese", "relation"):
        options = plan.metric_options | OWN_OPTIONS.get(learner, {})
        yield plan.warm(learner, "protonet", options, train)


# A variant, so that the learners are compared without it, as they are in their papers.
MIRRORED = Recipe(
    family="mini-imagenet",
    learner="protonet",
    variant="mirror",
    options={"network": MINI_IMAGENET.network.changed(mirrored=True)},
    start_from="mini-imagenet/protonet",
    note="The pretrained ProtoNet's weights, unchanged. It averages the features of each photo "
    "and its mirror image, which doubles the work and which the papers do not do.",
)

UNPENALISED_TAML = Recipe(
    family=OMNIGLOT.family,
    learner="taml",
    variant="no-penalty",
    options=OMNIGLOT.gradient_options | {"ways": 5, "weight": 0.0},
    start_from="omniglot/maml",
    stages=(OMNIGLOT.gradient.changed(iterations=80, tasks=4, shape=EpisodeSpec.fixed(1, 3)),),
    note="Warm-started from the pretrained MAML, then trained briefly with no penalty: this is "
    "MAML with TAML's head.",
)

META_LSTM = Recipe(
    family=MINI_IMAGENET.family,
    learner="meta-lstm",
    options={
        "network": MINI_IMAGENET.network,
        "steps": 3,
        "test_steps": 3,
        "head_only": True,
        **LINE_SEARCH,
        # The first step then gives a prototype classifier of the metric learners' logit_scale.
        "step_size": MINI_IMAGENET.logit_scale / OUTPUT_GAIN**2,
    },
    start_from=f"{MINI_IMAGENET.family}/protonet",
    stages=(
        Train(
            iterations=150,
            tasks=2,
            shape=EpisodeSpec(shots=(1, 5), queries=(5, 5), favour_few=True),
            learning_rate=0.01,
            clip=0.25,
            validations=0,
            validation_tasks=1,
        ),
    ),
    note="Only the head adapts, on the pretrained ProtoNet's network, left unchanged.",
)

RECIPES = (
    *_recipes(OMNIGLOT),
    UNPENALISED_TAML,
    *_recipes(MINI_IMAGENET),
    *_more_on_photos(MINI_IMAGENET),
    MIRRORED,
    META_LSTM,
)
