"""Metric learners as heads on frozen DINOv2 features, and their score on miniImageNet.

DINOv2's pretraining saw ImageNet, test classes included, so these scores are not comparable with
the others.
"""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from engine.device import hardware
from engine.evaluation.evaluate import evaluate
from engine.evaluation.statistics import Score
from engine.learners import learner_named
from engine.learners.base import Learner
from engine.models.encoding.labels import ImageEncoding
from engine.models.model import Adapted
from engine.networks import dino
from engine.paths import SHIPPED
from engine.progress import Progress, silent
from engine.tasks.family import stream
from engine.tasks.images import MINI_IMAGENET
from engine.versioned import Versioned

# Metric learners, each with the options that leave it nothing to train.
HEADS: dict[str, dict[str, Any]] = {
    "protonet": {},
    "matching": {"full_context": False},
    "nearest": {},
}
FEATURES = replace(MINI_IMAGENET, input_shape=(dino.WIDTH,))
RESULT = SHIPPED / "dinov2.json"
PHOTOS = 60  # of each test class
TASKS = 2000
CPU = torch.device("cpu")


class FrozenResult(Versioned):
    """Holds each head's miniImageNet accuracy on frozen features, and how it was measured."""

    backbone: str
    side: int
    photos: int
    tasks: int
    data: str  # the fingerprint of the test split
    hardware: str
    accuracy: dict[str, dict[str, Score]]  # by head, then by protocol


class _FeatureEncoding(ImageEncoding):
    chunk = 1024

    def inputs(self, x: Any, name: str) -> Tensor:
        return torch.from_numpy(x)


def head(name: str) -> Learner:
    """Build a metric learner that works directly on features, and so has nothing to train."""
    learner = cast(type[Learner], learner_named(name, FEATURES))
    options = learner.Options.checked({"network": None} | HEADS[name])
    return learner(FEATURES, options, stream()).eval()


@torch.no_grad()
def adapt_head(name: str, features: np.ndarray, labels: Any) -> Adapted:
    """Adapt a head to labelled `features` [examples, width]."""
    encoding = _FeatureEncoding(FEATURES, features, labels, CPU)
    learner = head(name)
    return Adapted(learner.answer(encoding.support), encoding, learner, learner.default_steps)


def measure(progress: Progress = silent) -> FrozenResult:
    """Embed miniImageNet's test photos, and score every head on the same episodes."""
    test = MINI_IMAGENET.source("test")
    photos = test.images[:, :PHOTOS]
    features = dino.embed(photos.reshape(-1, *photos.shape[2:]), progress)
    source = replace(test, images=features.reshape(len(photos), PHOTOS, -1))
    episodes = {
        name: FEATURES.episodes_from(source, TASKS, shape, stream("frozen", name))
        for name, shape in FEATURES.protocols().items()
    }
    return FrozenResult(
        backbone=dino.MODEL,
        side=dino.SIDE,
        photos=PHOTOS,
        tasks=TASKS,
        data=test.fingerprint,
        hardware=hardware(CPU),
        accuracy={
            name: {
                p: Score.of(evaluate(head(name), [e], detail="headline").headline)
                for p, e in episodes.items()
            }
            for name in HEADS
        },
    )
