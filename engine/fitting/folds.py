"""Splitting a collection by task, and scaling it on the training tasks alone."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from engine.errors import FewsightError
from engine.fitting.collection import Collection
from engine.tasks.columns import FARTHEST, Column, TableDescription
from engine.tasks.family import Split
from engine.tasks.table import Rows, TableFamily

PARTS = 5
ENOUGH_HELD_OUT = 100  # folds are added until this many tasks have been scored
MOST_HELD_OUT = 500  # in a test or validation set; any more are better spent on training


@dataclass(frozen=True)
class Fold:
    """Holds one cross-validation fold: the scaled rows, their splits and their description."""

    description: TableDescription
    rows: Rows

    @property
    def family(self) -> TableFamily:
        """The task family that draws episodes from the fold's rows."""
        return TableFamily.of(self.description, self.rows)

    @property
    def with_validation(self) -> TableFamily:
        """The family that trains on the validation tasks too."""
        splits = self.rows.splits
        both = torch.cat([splits["train"], splits["validation"]])
        return TableFamily.of(self.description, replace(self.rows, splits={"train": both}))


def splits(collection: Collection, shots: int, seed: int) -> list[dict[Split, np.ndarray]]:
    """Return the indices of each fold's training, validation and test tasks.

    Tasks that are too short to be scored are always trained on.
    """
    scorable = np.flatnonzero(collection.lengths > shots)
    if len(scorable) < PARTS:
        raise FewsightError(
            f"Too few tasks to tell: it takes {PARTS} with more than {shots} rows each, and the "
            f"table has {len(scorable)}. Check the task column, or ask for fewer shots."
        )
    shuffled = np.random.default_rng(seed).permutation(scorable)
    parts = [np.sort(part[:MOST_HELD_OUT]) for part in np.array_split(shuffled, PARTS)]
    folds: list[dict[Split, np.ndarray]] = []
    for index in range(min(math.ceil(ENOUGH_HELD_OUT / len(parts[-1])), PARTS)):
        test, validation = parts[index], parts[(index + 1) % PARTS]
        train = np.setdiff1d(np.arange(len(collection.names)), np.r_[test, validation])
        folds.append({"train": train, "validation": validation, "test": test})
    return folds


def _scaled(column: Column, values: np.ndarray) -> np.ndarray:
    scaled = column.scaled(values)
    if abs(scaled[farthest := np.abs(scaled).argmax()]) > FARTHEST:
        raise FewsightError(
            f"{column.name!r} has the value {values[farthest]:g}, which is far beyond those of the "
            "other tasks. If it stands for a missing value, leave its cell empty."
        )
    return scaled


def fold(collection: Collection, tasks: dict[Split, np.ndarray], forecast: bool) -> Fold:
    """Build a fold from these splits, fitting each column's scale on the training tasks alone."""
    layout = collection.layout
    training = np.isin(np.arange(len(collection.names)), tasks["train"]).repeat(collection.lengths)
    described = zip(layout.x, collection.x[training].T, collection.dates, strict=True)
    inputs = tuple(Column.fitted(*column) for column in described)
    target = Column.fitted(layout.y, collection.y[training])
    x = np.stack([_scaled(c, v) for c, v in zip(inputs, collection.x.T, strict=True)], 1)
    y = _scaled(target, collection.y)[:, None]

    def span(values: np.ndarray) -> tuple[float, float]:
        low, high = values[training, 0].min(), values[training, 0].max()
        return (low, high) if low < high else (low - 1, high + 1)

    description = TableDescription(
        inputs=inputs, target=target, x_range=span(x), y_range=span(y), forecast=forecast
    )
    rows = Rows(
        torch.tensor(x, dtype=torch.float32),
        torch.tensor(y, dtype=torch.float32),
        torch.tensor(collection.starts),
        {split: torch.tensor(members) for split, members in tasks.items()},
    )
    return Fold(description, rows)
