"""The study of meta-training on a limited collection of tasks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from engine.studies.base import SEEDS, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import SHORT, TASKS, drawn, point, scored, short_recipe, trained
from engine.studies.reading import reaching, rounded
from engine.studies.records import Findings, TrialResult
from engine.tasks.family import stream
from engine.tasks.linear import SINUSOID, LinearFamily

SIZES = (2, 4, 8, 16, 64, 1024)


@dataclass(frozen=True, kw_only=True)
class Collection(LinearFamily):
    """Draws its tasks from a fixed set of `size` curves, each time at new points."""

    size: int
    seed: int

    def draw(self, tasks: int, generator: torch.Generator) -> Tensor:
        # Smaller collections are the first curves of larger ones.
        known = super().draw(SIZES[-1], stream("collection", self.seed))
        return known[torch.randint(self.size, (tasks,), generator=generator)]


def limited(lab: Lab, name: str, size: int, seed: int) -> TrialResult:
    """Train a learner on a collection of `size` sine waves, and score it on new ones."""
    family = Collection(**vars(SINUSOID), size=size, seed=seed)
    learner = trained(lab, short_recipe(lab, name, seed), family)
    errors = scored(learner, drawn(SINUSOID, 5, lab.scaled(TASKS)))
    return TrialResult(points=(point("tasks", name, size, errors),))


def trials() -> Iterator[Trial]:
    """Return a trial for each learner, collection size and seed."""
    return (Trial(limited, (n, size, seed)) for n in SHORT for size in SIZES for seed in SEEDS)


def answer(findings: Findings) -> list[str]:
    """Report how many training tasks MAML and the Neural Process need to near their best error.

    That means within twice their error with the largest collection.
    """
    lines, most = findings.lines("tasks"), SIZES[-1]
    enough = {name: reaching(line, 2 * line[most].value) or most for name, line in lines.items()}
    verdict = (
        f"MAML needs about {enough['maml']:.0f} sine waves, and the Neural Process about "
        f"{enough['np']:.0f}, to come within twice their error with {most:,}."
    )
    sentences = [
        f"{title_of(name)}: {rounded(line[SIZES[0]])} with {SIZES[0]} tasks, {rounded(line[16])} "
        f"with 16 and {rounded(line[most])} with {most:,}."
        for name, line in lines.items()
    ]
    if passing := reaching(lines["maml"], lines["finetune"][most].value):
        sentences.append(
            f"MAML with about {math.ceil(passing)} tasks matches fine-tuning with {most:,}."
        )
    return [verdict, *sentences, "A sine wave has two parameters; richer families will need more."]


STUDY = Study(
    name="tasks",
    question="How many tasks does meta-training need?",
    method="Each learner is trained on a fixed collection of sine waves, at fresh points every "
    "time, and tested on 1,000 new five-shot ones. Recipes are short: 1,000 iterations for "
    "MAML, with two inner steps, and for the Neural Process, and 2,000 for pretraining. Three "
    "seeds each draw a collection of their own.",
    panels=(Panel(name="tasks", title="New sine waves", x="Training tasks", log_x=True),),
    trials=trials,
    answer=answer,
)
