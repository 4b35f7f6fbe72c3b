"""A batch of few-shot tasks as padded tensors."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Annotated, NamedTuple, Self, TypeVar, cast

import torch
from pydantic import AfterValidator, Field
from torch import Tensor
from torch.utils import _pytree

from engine.settings import Settings

Tensors = TypeVar("Tensors")


def tree_map(function: Callable[..., Tensor], tensors: Tensors, *others: Tensors) -> Tensors:
    """Apply `function` to every tensor in some examples, episodes or a tuple of them.

    Any `others` have the same structure, and give `function` further arguments.
    """
    return _pytree.tree_map(function, tensors, *others)


def precise(tensors: Tensors) -> Tensors:
    """Move tensors to the CPU and their floats to float64, for nearly noise-free linear algebra.

    They go to the CPU because Apple's GPUs lack float64.
    """
    if isinstance(tensors, Tensor):
        moved = tensors.cpu()
        return cast(Tensors, moved.double() if moved.is_floating_point() else moved)
    return tree_map(precise, tensors)


class Examples(NamedTuple):
    """Holds labelled examples for each task. Padding may be any finite values, to no effect."""

    x: Tensor  # [tasks, examples, ...]
    y: Tensor  # [tasks, examples, values], or one-hot [tasks, examples, ways] for classes
    mask: Tensor  # [tasks, examples], false for padding

    def count(self) -> Tensor:  # type: ignore[override]
        """Return each task's number of examples, without padding, as floats: [tasks]."""
        return self.mask.sum(1).to(self.y.dtype)

    def average(self, values: Tensor) -> Tensor:
        """Return each task's mean of `values` [tasks, examples, ...], or zero if it is empty."""
        shares = self.mask / self.count().clamp_min(1)[:, None]
        return (values * shares.reshape(shares.shape + (1,) * (values.dim() - 2))).sum(1)

    def members(self) -> Tensor:
        """Return the one-hot labels, zeroed at padding: [tasks, examples, ways]."""
        return self.y * self.mask[..., None]

    def emptied(self) -> "Examples":
        """Return the same tensors with every example masked out as padding."""
        return self._replace(mask=torch.zeros_like(self.mask))

    def joined(self, other: "Examples") -> "Examples":
        """Concatenate each task's examples with its examples in `other`."""
        return Examples(*(torch.cat(pair, 1) for pair in zip(self, other, strict=True)))


class Episodes(NamedTuple):
    """Holds a support set and a query set for each task in a batch.

    `task` serves pretraining and scoring, not adapting to examples. In control it holds the goals.
    """

    support: Examples
    query: Examples
    task: Tensor  # [tasks, ...]: the hidden parameters or the classes' ids


def in_chunks(episodes: Episodes, most: int = 50) -> Iterator[Episodes]:
    """Yield a few tasks at a time, so that scoring many fits in the cache and in memory."""
    numbers = episodes.support.x[0].numel() + episodes.query.x[0].numel()
    room = 2**18 if episodes.task.is_cpu else 2**24
    size = min(max(room // numbers, 1), most)
    for first in range(0, len(episodes.task), size):
        yield tree_map(itemgetter(slice(first, first + size)), episodes)


def _ordered(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError("the lower end is above the upper one")
    return span


Count = Annotated[int, Field(ge=0, le=4096)]
Span = Annotated[tuple[Count, Count], AfterValidator(_ordered)]


class EpisodeSpec(Settings):
    """Specifies episode sizes. Spans include both ends; with classes, counts are per class."""

    shots: Span = (5, 5)
    queries: Span = (10, 10)
    ways: Span = (5, 5)
    most: int | None = Field(None, description="A cap on shots plus queries")
    favour_few: bool = Field(False, description="Draw shots log-uniformly, not uniformly")

    @classmethod
    def fixed(cls, shots: int, queries: int, ways: int = 5) -> Self:
        """Build a spec in which every episode has exactly these sizes."""
        return cls(shots=(shots, shots), queries=(queries, queries), ways=(ways, ways))

    def counts(self, tasks: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Draw each task's number of shots and of queries: two tensors [tasks]."""
        first, second = torch.rand(2, tasks, generator=generator, device=generator.device)
        low, high = self.shots
        if self.favour_few:
            shots = (low + 1) * ((high + 2) / (low + 1)) ** first - 1
        else:
            shots = low + first * (high - low + 1)
        shots = shots.floor().clamp(low, high)
        room = torch.full_like(shots, self.queries[1])
        if self.most is not None:
            room = room.minimum(self.most - shots)
        queries = self.queries[0] + second * (room - self.queries[0] + 1)
        return shots.long(), queries.floor().minimum(room).long()
