"""What the studies' trials share: short recipes, altered task families, and scoring."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from torch import Tensor

from engine.evaluation.benchmarks import Benchmark
from engine.evaluation.evaluate import evaluate
from engine.evaluation.statistics import Score
from engine.learners.base import Learner, MetaLearner
from engine.learners.gradient.finetune import SearchedSteps
from engine.recipes import SHIPPED_RECIPES, recipe_for
from engine.recipes.schema import Recipe, Track, Train
from engine.studies.base import Lab
from engine.studies.records import Point
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import Family, Split, stream
from engine.tasks.linear import LinearFamily
from engine.training.loop import Trainer

CPU = torch.device("cpu")
TASKS = 1000
BATCH = 200
BLOCKS = 25  # of a point's tasks, for paired comparisons
ITERATIONS = {"maml": 1000, "finetune": 2000, "np": 1000}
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


def task_conditioned(family: LinearFamily) -> TaskConditioned:
    """Return the same tasks as an oracle meets them."""
    return replace(TaskConditioned(**vars(family)), input_shape=(1 + len(family.parameters),))


def short_recipe(
    lab: Lab, name: str, seed: int, iterations: int = 0, shots: int = 5, **options: Any
) -> Recipe:
    """Return a shipped recipe, cut to one short stage on support sets of 1 to twice `shots`.

    It has no validations, so training ends on its last weights.
    """
    recipe, shape = recipe_for(name), EpisodeSpec(shots=(1, 2 * shots))
    stage = recipe.stages[0]
    if isinstance(stage, Train):
        iterations = lab.scaled(iterations or ITERATIONS[recipe.learner])
        stage = stage.changed(
            iterations=iterations, tasks=25, shape=shape, validations=0, validation_tasks=1
        )
    else:  # it is fitted in one pass
        stage = stage.changed(tasks=lab.scaled(stage.tasks))
    if "steps" in recipe.options:
        options = {"steps": INNER_STEPS} | options
    return recipe.changed(stages=(stage,), seed=seed, options=recipe.options | options)


def trained(lab: Lab, recipe: Recipe, family: Family) -> Learner:
    """Train a learner on the CPU, without storing it.

    Step sizes that training does not learn are then searched on tasks of the same family.
    """
    learner = cast(Learner, recipe.build(family))
    Trainer(recipe, learner, CPU).run()
    if isinstance(learner, SearchedSteps) and not isinstance(family, TaskConditioned):
        generator, shape = stream("validation", recipe.seed), recipe.stages[0].shape
        with torch.no_grad():
            learner.search_step_sizes(family.episodes(lab.scaled(200), shape, generator))
    return learner.eval()


def drawn(
    family: Family, shots: int, tasks: int, split: Split = "test", queries: int = 50
) -> list[Episodes]:
    """Draw seeded episodes in batches: the leaderboard's own, if it has this family and shots."""
    benchmark = Benchmark(family, f"{shots}-shot", EpisodeSpec.fixed(shots, queries))
    starts = range(0, tasks, BATCH)
    return [benchmark.batch(start, min(start + BATCH, tasks), split) for start in starts]


def redrawn(episodes: Episodes, change: Callable[[Tensor], Tensor]) -> Episodes:
    """Put all the episodes' images through `change`, as [images, channels, height, width]."""

    def changed(examples: Examples) -> Examples:
        planes = change(examples.x.flatten(0, 1).permute(0, 3, 1, 2))
        images = planes.permute(0, 2, 3, 1).contiguous()
        return examples._replace(x=images.unflatten(0, examples.mask.shape))

    return Episodes(changed(episodes.support), changed(episodes.query), episodes.task)


def shipped_models(family: str, track: Track | None) -> dict[str, str]:
    """Return the name of each learner's shipped model on one track, leaving out variants."""
    return {
        recipe.learner: name
        for name, recipe in SHIPPED_RECIPES.items()
        if (recipe.family, recipe.track) == (family, track) and not recipe.variant
    }


def by_step(
    learner: MetaLearner, blocks: Iterable[Episodes], steps: Collection[int]
) -> dict[int, Tensor]:
    """Return each episode's headline score after each number of steps."""
    scores = evaluate(learner, blocks, max(steps), on_the_way=steps, detail="headline")
    return scores.by_step | {max(steps): scores.headline}


def scored(
    learner: MetaLearner,
    blocks: Iterable[Episodes],
    steps: int | None = None,
    device: torch.device | None = None,
) -> Tensor:
    """Return each episode's headline score."""
    return evaluate(learner, blocks, steps, detail="headline", device=device).headline


def mean_error(values: Tensor) -> float:
    """Return the mean of the episodes' errors, which is infinite if any has diverged."""
    return float(values.mean().nan_to_num(math.inf, math.inf))


def point(
    panel: str, series: str, x: float | str, values: Tensor, choice: str | None = None
) -> Point:
    """Summarise the episodes' scores as one point of a panel's series."""
    score = Score.of(values)
    runs = values.double().tensor_split(min(BLOCKS, len(values))) if score.margin else ()
    blocks = tuple(float(f"{run.mean():.5g}") for run in runs)
    return Point(
        panel=panel,
        series=series,
        x=x,
        score=score,
        tasks=len(values),
        blocks=blocks,
        choice=choice,
    )
