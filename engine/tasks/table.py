"""A family whose tasks are the series in a user's table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import torch
from torch import Tensor

from engine.errors import FewsightError
from engine.tasks.columns import TableDescription
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import Split

NAME = "table"
STRATA = 128


@dataclass(frozen=True)
class Rows:
    """Holds a table's scaled rows, grouped by task and sorted within it by the first input."""

    x: Tensor  # [rows, inputs]
    y: Tensor  # [rows, 1]
    starts: Tensor  # [tasks + 1]: each task's first row, then the number of rows
    splits: Mapping[Split, Tensor]  # the tasks in each


@dataclass(frozen=True, kw_only=True)
class TableFamily(CurveFamily):
    """Draws episodes from the rows of a user's table.

    A stored model's family has no rows, so the model can adapt and predict but no episodes can be
    drawn.
    """

    forecast: bool
    rows: Rows | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, table: TableDescription, rows: Rows | None = None) -> Self:
        """Build the family of a described table, with its rows if they are at hand."""
        return cls(
            name=NAME,
            title="Your table",
            description="The series in a table of your own.",
            input_shape=(len(table.inputs),),
            rows=rows,
            **dict(table),
        )

    def curve(self, task: Tensor, x: Tensor) -> Tensor:
        raise FewsightError("A table's tasks have no formula, only their rows.")

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        """Draw episodes from the split's tasks in turn, so that long tasks count no more."""
        pool = self._rows.splits[split]
        order = pool[torch.randperm(len(pool), generator=generator)]
        return self.episodes_of(order[torch.arange(tasks) % len(pool)], shape, generator)

    def episodes_of(
        self, tasks: Tensor, shape: EpisodeSpec, generator: torch.Generator
    ) -> Episodes:
        """Draw an episode of each of `tasks`, with no row in both its support and its queries."""
        rows = self._rows
        first = rows.starts[tasks][:, None]
        length = rows.starts[tasks + 1][:, None] - first
        shots, queries = (counts[:, None] for counts in shape.counts(len(tasks), generator))
        shots = shots.minimum(length - 1)
        seen, asked = torch.arange(shape.shots[1]), torch.arange(shape.queries[1])
        if self.forecast:
            support = seen.expand(len(tasks), -1)
            query = shots + _shuffled(length - shots, len(asked), generator)
        else:
            order = _shuffled(length, len(seen) + len(asked), generator)
            support, query = order[:, : len(seen)], order.gather(1, shots + asked)

        def examples(positions: Tensor, mask: Tensor) -> Examples:
            index = first + positions * mask
            return Examples(rows.x[index], rows.y[index], mask)

        return Episodes(
            examples(support, seen < shots),
            examples(query, asked < queries.minimum(length - shots)),
            tasks[:, None],
        )

    @property
    def _rows(self) -> Rows:
        if self.rows is None:
            raise FewsightError("This model does not keep its table. Use `fewsight fit` on it.")
        return self.rows


def _shuffled(length: Tensor, size: int, generator: torch.Generator) -> Tensor:
    """Draw `size` different positions below each `length`, padded if there are too few.

    A long task is cut into strata that give a row each, so the cost does not grow with it.
    """
    slots = torch.arange(max(size, min(STRATA, int(length.max()))))
    strata = length.clamp_max(len(slots))
    place, rank = torch.rand(2, len(length), len(slots), generator=generator)
    low, high = slots * length // strata, (slots + 1) * length // strata
    positions = (low + (place * (high - low)).long()).minimum(high - 1)
    return positions.gather(1, (rank + (slots >= strata)).topk(size, largest=False).indices)
