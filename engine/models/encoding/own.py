"""Inputs and targets of any shape, for models that were trained on a user's own tasks."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from engine.arrays import plain
from engine.errors import FewsightError
from engine.learners.base import Predictor
from engine.models.encoding.base import Encoding, check_sizes, numbers
from engine.models.encoding.labels import LabelEncoding
from engine.models.encoding.prediction import answering
from engine.models.encoding.values import ValuePrediction
from engine.tasks.episode import Examples
from engine.tasks.family import Family
from engine.tasks.own import OwnClasses, OwnTasks, OwnValues
from engine.tasks.sources import Names, by_name, names_of

if TYPE_CHECKING:
    from engine.tables import Conventions

NO_FILES = "A model of your own tasks answers in Python: engine.load(...).adapt(x, y).predict(x)."
CHUNK_NUMBERS = 2**20  # of the queries that pass the network at once


def _examples(values: Any, name: str, shape: tuple[int, ...], columns: Names) -> np.ndarray:
    """Convert one example or several to finite floats [examples, *shape]."""
    try:
        array = np.asanyarray(plain(values))
    except ValueError as error:
        raise FewsightError(f"{name} has examples of different shapes ({error}).") from None
    array, size = by_name(array, names_of(values), columns), math.prod(shape)
    if array.size and array.shape[1:] != shape and array.shape != shape and size > 1:
        raise FewsightError(
            f"Each example of {name} must have the shape {shape}. Together they have {array.shape}."
        )
    return numbers(array.reshape(-1, size) if size > 1 else array, name, size).reshape(-1, *shape)


def _inputs(values: Any, name: str, own: OwnTasks) -> Tensor:
    array = _examples(values, name, own.input_shape, own.columns[0])
    if own.tokens and (array != array.round()).any():
        raise FewsightError(f"{name} must hold whole numbers, which the network looks up.")
    return torch.from_numpy(array.astype(np.int64 if own.tokens else np.float32, order="C"))


class OwnValueEncoding(Encoding):
    """Encodes examples whose targets are numbers."""

    family: OwnValues

    def __init__(self, family: Family, x: Any, y: Any, device: torch.device) -> None:
        super().__init__(family, x, y, device)
        own = self.family.own
        self.shape = own.target_shape or ()
        inputs, targets = _inputs(x, "x", own), _examples(y, "y", self.shape, own.columns[1])
        check_sizes(len(inputs), len(targets))
        flat = torch.tensor(targets, dtype=torch.float32).reshape(-1, self.family.values)
        mask = torch.arange(max(len(inputs), 1)) < len(inputs)
        self.support = Examples(*(_batch(part).to(device) for part in (inputs, flat, mask)))

    def predict(self, predictor: Predictor, x: Any) -> "ShapedPrediction":
        inputs = _inputs(x, "The query", self.family.own)
        if not len(inputs):
            raise FewsightError("The query has no example.")
        return ShapedPrediction(predictor, inputs[None].to(self.device), self.shape)


def _batch(rows: Tensor) -> Tensor:
    """Make a batch of one task. An empty one gets a row of padding, as learners expect."""
    return rows[None] if len(rows) else rows.new_zeros(1, 1, *rows.shape[1:])


class ShapedPrediction(ValuePrediction):
    """Holds predicted values in the shape that targets had in training: [points, ...]."""

    def __init__(self, predictor: Predictor, x: Tensor, shape: tuple[int, ...]) -> None:
        super().__init__(predictor, x)
        self._shape = shape

    @cached_property
    @answering
    def mean(self) -> np.ndarray:
        """The predicted values."""
        return self._join([self._predictor.outputs(x).flatten(1) for x in self._chunks])

    def columns(self) -> dict[str, Any]:
        """Return the mean of each value, and any uncertainty, as the columns of a table."""
        flat = {name: part.reshape(len(part), -1).T for name, part in super().columns().items()}
        return {
            name + str(index + 1) * (len(rows) > 1): row
            for name, rows in flat.items()
            for index, row in enumerate(rows)
        }

    def _join(self, parts: Sequence[Tensor]) -> np.ndarray:  # type: ignore[override]
        joined = super()._join(list(parts))
        return joined.reshape(*joined.shape[:-1], -1, *self._shape)


class OwnLabelEncoding(LabelEncoding):
    """Encodes examples whose targets are classes."""

    family: OwnClasses

    @property
    def chunk(self) -> int:  # type: ignore[override]
        shape = self.family.input_shape  # an image's activations are many times its own size
        return min(max(CHUNK_NUMBERS // math.prod(shape), 1), 128 if len(shape) > 1 else 1024)

    def ordered(self, labels: list[Hashable]) -> list[Hashable]:
        """Give the labels that all training tasks shared the outputs that they had then."""
        classes, known = super().ordered(labels), self.family.own.labels
        return list(known) if set(classes) <= set(known) else classes

    def inputs(self, x: Any, name: str) -> Tensor:
        return _inputs(x, name, self.family.own)

    @classmethod
    def read_support(cls, family: Family, path: Path, conventions: "Conventions") -> NoReturn:
        raise FewsightError(NO_FILES)

    def answer_file(
        self, predict: Callable[[Any], Any], path: Path, conventions: "Conventions"
    ) -> NoReturn:
        raise FewsightError(NO_FILES)
