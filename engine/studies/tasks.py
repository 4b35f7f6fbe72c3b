"""Meta-training on a limited collection of tasks."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from engine.studies.base import SEEDS, Lab, Panel, Study, Trial
from engine.studies.records import Findings, Run
from engine.studies.workbench import SHORT, TASKS, drawn, point, scored, short_recipe, trained
from engine.tasks.family import stream
from engine.tasks.linear import SINUSOID, LinearFamily

SIZES = (2, 4, 8, 16, 32, 128, 1024)


@dataclass(frozen=True, kw_only=True)
class Collection(LinearFamily):
    """The same few curves again and again, each time at new points."""

    size: int
    seed: int

    def draw(self, tasks: int, generator: torch.Generator) -> Tensor:
        # Smaller collections are the first curves of larger ones.
        known = super().draw(SIZES[-1], stream("collection", self.seed))
        return known[torch.randint(self.size, (tasks,), generator=generator)]


def limited(lab: Lab, name: str, size: int, seed: int) -> Run:
    family = Collection(**vars(SINUSOID), size=size, seed=seed)
    learner = trained(lab, short_recipe(lab, name, seed), family)
    errors = scored(learner, drawn(SINUSOID, 5, lab.scaled(TASKS)))
    return Run(points=(point("tasks", name, size, errors),))


def trials() -> Iterator[Trial]:
    return (Trial(limited, (n, size, seed)) for n in SHORT for size in SIZES for seed in SEEDS)


def answer(findings: Findings) -> list[str]:
    return []


STUDY = Study(
    name="tasks",
    question="How many tasks does meta-training need?",
    method="Each learner is trained on a fixed collection of sine waves, at fresh points every "
    "time, and tested on 1,000 new five-shot ones. Recipes are short: 1,200 iterations, or 3,000 "
    "for the Neural Process. Three seeds each draw a collection of their own.",
    panels=(Panel(name="tasks", title="New sine waves", x="Training tasks", log_x=True),),
    trials=trials,
    answer=answer,
)
