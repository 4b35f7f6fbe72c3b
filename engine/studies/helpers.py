"""What the studies' trials share: short recipes, altered task families, and scoring."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from torch import Tensor

from engine.evaluation.benchmarks import Benchmark
from engine.evaluation.evaluate import evaluate
from engine.evaluation.statistics import Score
from engine.learners.base import Learner, MetaLearner
from engine.learners.gradient.finetune import SearchedSteps
from engine.recipes import recipe_for
from engine.recipes.schema import Recipe, Train
from engine.studies.base import Lab
from engine.studies.records import Point
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import Family, Split, stream
from engine.tasks.linear import SINUSOID, LinearFamily
from engine.training.loop import Trainer

CPU = torch.device("cpu")
TASKS = 1000
BATCH = 200
SHORT = {"maml": 1000, "finetune": 2000, "np": 1000}  # iterations
INNER_STEPS = 2  # in training; tests take the usual 10


@dataclass(frozen=True, kw_only=True)
class TaskConditioned(LinearFamily):
    """Appends the task's parameters to every input, so that a network needs no support set."""

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        support, query, task = super().episodes(tasks, shape, generator, split)
        centred = task - task.new_tensor([(p.low + p.high) / 2 for p in self.parameters])

        def told(examples: Examples) -> Examples:
            extra = centred[:, None].expand(-1, examples.x.shape[1], -1)
            return examples._replace(x=torch.cat([examples.x, extra], -1))

        return Episodes(told(support), told(query), task)


TASK_CONDITIONED = replace(TaskConditioned(**vars(SINUSOID)), input_shape=(3,))


def short_recipe(lab: Lab, learner: str, seed: int, iterations: int = 0, **options: Any) -> Recipe:
    """Return the shipped sinusoid recipe, cut to one short training stage.

    It has no validations, so training ends on its last weights.
    """
    recipe = recipe_for(f"sinusoid/{learner}")
    stage = recipe.stages[0].changed(
        iterations=lab.scaled(iterations or SHORT[learner]),
        tasks=25,
        shape=EpisodeSpec(shots=(1, 10)),
        validations=0,
        validation_tasks=1,
    )
    if "steps" in recipe.options:
        options = {"steps": INNER_STEPS} | options
    return recipe.changed(stages=(stage,), seed=seed, options=recipe.options | options)


def trained(lab: Lab, recipe: Recipe, family: Family = SINUSOID) -> Learner:
    """Train a learner on the CPU, without storing it.

    Step sizes that training does not learn are then searched on tasks of the same family.
    """
    learner = cast(Learner, recipe.build(family))
    Trainer(recipe, learner, CPU).run()
    stage = recipe.stages[0]
    if (
        isinstance(learner, SearchedSteps)
        and isinstance(stage, Train)
        and family is not TASK_CONDITIONED
    ):
        generator = stream("validation", recipe.seed)
        with torch.no_grad():
            learner.search_step_sizes(family.episodes(lab.scaled(200), stage.shape, generator))
    return learner.eval()


def oracle_recipe(lab: Lab, seed: int, iterations: int, hidden: tuple[int, ...]) -> Recipe:
    """Return the oracle's recipe: ordinary supervised training, for TASK_CONDITIONED."""
    network = recipe_for("sinusoid/maml").options["network"] | {"hidden": hidden}
    return short_recipe(lab, "finetune", seed, iterations, network=network)


def drawn(
    family: Family, shots: int, tasks: int, split: Split = "test", queries: int = 50
) -> list[Episodes]:
    """Draw seeded episodes in batches: the leaderboard's own, if it has this family and shots."""
    benchmark = Benchmark(family, f"{shots}-shot", EpisodeSpec.fixed(shots, queries))
    starts = range(0, tasks, BATCH)
    return [benchmark.batch(start, min(start + BATCH, tasks), split) for start in starts]


def by_step(
    learner: MetaLearner, blocks: Iterable[Episodes], steps: Collection[int]
) -> dict[int, Tensor]:
    """Return each episode's headline score after each number of steps."""
    scores = evaluate(learner, blocks, max(steps), on_the_way=steps, detail="headline")
    return scores.by_step | {max(steps): scores.headline}


def scored(learner: MetaLearner, blocks: Iterable[Episodes], steps: int | None = None) -> Tensor:
    """Return each episode's headline score."""
    return evaluate(learner, blocks, steps, detail="headline").headline


def point(panel: str, series: str, x: float | str, values: Tensor) -> Point:
    """Summarise the episodes' scores as one point of a panel's series."""
    return Point(panel=panel, series=series, x=x, score=Score.of(values), tasks=len(values))
