"""The stream of meta-batches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from engine.learners.base import MetaLearner
from engine.recipes.schema import Train
from engine.tasks.classes import ClassFamily
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import Family, stream

Batch = tuple[Episodes, Tensor]  # episodes, and standard normal noise for the learner's sampling

BLOCK_NUMBERS = 2**16  # input values sampled at once: amortises the overhead, yet fits the cache


def examples_in(shape: EpisodeSpec, family: Family) -> int:
    """Return the largest number of examples, support and query together, that a task can hold."""
    by_class = isinstance(family, ClassFamily) and not family.labels
    return (shape.shots[1] + shape.queries[1]) * (shape.ways[1] if by_class else 1)


@dataclass(frozen=True)
class Batches:
    """Samples a stage's meta-batches in blocks of iterations, each block from its own seed.

    The whole random state of a run is therefore its iteration number, and every rank can draw the
    same block and keep its share.
    """

    learner: MetaLearner
    stage: Train
    seed: tuple[int, int]  # the recipe's seed and the stage's position
    device: torch.device
    rank: int = 0
    ranks: int = 1

    @property
    def block_size(self) -> int:
        """The number of iterations that are sampled at once, from 1 to 128."""
        shape, family = self.stage.shape, self.learner.family
        examples = (shape.shots[1] + shape.queries[1]) * math.prod(family.input_shape)
        examples *= 1 if family.kind == "curve" else shape.ways[1]
        draws = self.learner.training_draws * self.learner.draw_size
        return min(max(BLOCK_NUMBERS // (self.stage.tasks * (examples + draws // 16) or 1), 1), 128)

    def block(self, iteration: int) -> Iterator[Batch]:
        """Return this rank's batches from `iteration` to the end of its block or of the stage."""
        learner, stage, size = self.learner, self.stage, self.block_size
        index, first = divmod(iteration, size)
        generator = stream("train", self.seed, index, device=self.device)
        family = learner.family.unaugmented() if stage.unaugmented else learner.family
        episodes = family.episodes(size * stage.tasks, stage.shape, generator)
        draws = torch.randn(
            (size * stage.tasks, learner.training_draws, learner.draw_size),
            generator=generator,
            device=self.device,
        )

        def rows(tensor: Tensor) -> tuple[Tensor, ...]:
            share = tensor.unflatten(0, (size, stage.tasks)).tensor_split(self.ranks, 1)[self.rank]
            return share.contiguous().unbind()[first : stage.iterations - index * size]

        support, query = (map(Examples, *map(rows, examples)) for examples in episodes[:2])
        return zip(map(Episodes, support, query, rows(episodes.task)), rows(draws), strict=True)
