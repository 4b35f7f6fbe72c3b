"""Real inputs and real targets."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch
from torch import Tensor

from engine.distributions import Mixture
from engine.errors import FewsightError
from engine.learners.base import MixturePredictor, Predictor
from engine.models.encoding.base import Encoding, check_sizes, numbers
from engine.tasks.columns import Column
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Examples
from engine.tasks.family import Family

if TYPE_CHECKING:
    import pandas as pd

    from engine.tables import Conventions

CHUNK = 256  # queries at a time, which keeps the work in the cache however many there are


class ValueEncoding(Encoding):
    """Encodes a regression support set, scaled as the family's columns describe."""

    family: CurveFamily

    def __init__(self, family: Family, x: Any, y: Any, device: torch.device) -> None:
        super().__init__(family, x, y, device)
        inputs = _scaled(x, "x", self.family.inputs)
        targets = _scaled(y, "y", (self.family.target,))
        check_sizes(len(inputs), len(targets))
        # An empty support set gets one row of padding, so no learner meets an axis of length zero.
        size = max(len(inputs), 1)
        x, y = (self._batch(np.resize(a, (size, a.shape[1]))) for a in (inputs, targets))
        self.support = Examples(x, y, torch.arange(size, device=device)[None] < len(inputs))

    def _batch(self, array: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32).to(self.device)[None]

    def predict(self, predictor: Predictor, x: Any) -> "ValuePrediction":
        inputs = _scaled(x, "The query", self.family.inputs)
        return ValuePrediction(predictor, self._batch(inputs), self.family.target)

    @classmethod
    def read_support(
        cls, family: Family, path: Path, conventions: "Conventions"
    ) -> tuple[np.ndarray, np.ndarray]:
        curves = cast(CurveFamily, family)
        values = _read(path, (*curves.inputs, curves.target), conventions)
        return values[:, :-1], values[:, -1]

    def answer_file(
        self, predict: Callable[[Any], Any], path: Path, conventions: "Conventions"
    ) -> "pd.DataFrame":
        x = _read(path, self.family.inputs, conventions)
        return answer_table(self.family.inputs, x, predict(x))


def answer_table(
    inputs: Sequence[Column], x: np.ndarray, prediction: "ValuePrediction"
) -> "pd.DataFrame":
    """Tabulate the inputs `x` [rows, columns], as the user writes them, beside the predictions."""
    import pandas as pd

    from engine.tables.writing import as_dates

    asked = {c.name: as_dates(v) if c.date else v for c, v in zip(inputs, x.T, strict=True)}
    answers = {"mean": prediction.mean}
    if prediction.has_uncertainty:
        lower, upper = prediction.interval(0.95)
        answers |= {"std": prediction.std, "lower95": lower, "upper95": upper}
    return pd.concat([pd.DataFrame(asked), pd.DataFrame(answers)], axis=1)


def _read(path: Path, columns: Sequence[Column], conventions: "Conventions") -> np.ndarray:
    from engine.tables import read_numbers  # pandas is slow to import, and only files need it

    names, dates = [c.name for c in columns], [c.name for c in columns if c.date]
    return read_numbers(path, names, dates=dates, conventions=conventions).to_numpy(float)


def _scaled(values: Any, name: str, columns: Sequence[Column]) -> np.ndarray:
    """Check the user's values and scale them as the learner sees them: [rows, columns]."""
    if hasattr(values, "columns") and {c.name for c in columns} <= set(values.columns):
        values = values[[c.name for c in columns]]  # a data frame's order does not matter
    if any(column.date for column in columns):
        values = _with_days(values, columns)
    array = numbers(values, name, len(columns), largest=np.inf)
    with np.errstate(over="ignore"):
        scaled = [column.scaled(part) for column, part in zip(columns, array.T, strict=True)]
    return numbers(np.stack(scaled, 1).clip(-1e300, 1e300), name, len(columns))


def _with_days(values: Any, columns: Sequence[Column]) -> "pd.DataFrame":
    """Convert dates, as text or objects, to days since 1970. Plain numbers count as such days."""
    import pandas as pd

    from engine.tables.cells import are_packed_dates, days

    table = pd.DataFrame(values if np.ndim(values) else [values]).infer_objects()
    for key, column in zip(table, columns, strict=False):
        if column.date:
            text = table[key].map(str).astype(str).str.removesuffix(".0").rename(column.name)
            if table[key].dtype.kind not in "iuf" or are_packed_dates(text):
                table[key] = days(text, None)
    return table


class ValuePrediction:
    """Holds a regression prediction at some inputs, as NumPy arrays in the user's units.

    Each part is computed when first read, and without gradients, which lets the networks use their
    faster kernels.
    """

    def __init__(self, predictor: Predictor, x: Tensor, target: Column) -> None:
        self._predictor, self._chunks, self._target = predictor, x.split(CHUNK, 1), target

    @cached_property
    @torch.no_grad()
    def mean(self) -> np.ndarray:
        """The predictive mean, or the point prediction if there is no distribution: [points]."""
        if isinstance(self._predictor, MixturePredictor):
            return self._target.restored(self._read(lambda mixture: mixture.mean))
        outputs = [self._predictor.outputs(x)[..., 0] for x in self._chunks]
        return self._target.restored(self._join(outputs))

    @property
    def has_uncertainty(self) -> bool:
        """Whether there is a predictive distribution, which `std` and the intervals need."""
        return self._first is not None

    @cached_property
    def std(self) -> np.ndarray:
        """The standard deviation of a new observation."""
        return self._target.scale * self._read(lambda mixture: mixture.std())

    def quantiles(self, levels: Sequence[float], observed: bool = True) -> np.ndarray:
        """Return quantiles [levels, points] of a new observation or of the function itself."""
        if not all(0 < level < 1 for level in levels):
            raise FewsightError(f"Quantile levels must lie between 0 and 1, not {list(levels)}.")
        edges = self._read(lambda m: m.quantiles(tuple(levels), observed).transpose(0, 1))
        return self._target.restored(edges)

    def interval(self, level: float = 0.95, observed: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return the central interval, (lower, upper), that holds `level` of the probability."""
        if not 0 < level < 1:
            raise FewsightError(f"An interval's level must lie between 0 and 1, not {level}.")
        lower, upper = self.quantiles([(1 - level) / 2, (1 + level) / 2], observed)
        return lower, upper

    @cached_property
    @torch.no_grad()
    def samples(self) -> np.ndarray | None:
        """Whole sampled functions, [functions, points], from learners that have them."""
        parts = [part for x in self._chunks if (part := self._predictor.samples(x)) is not None]
        return self._target.restored(self._join(parts)) if parts else None

    @cached_property
    def attention(self) -> np.ndarray | None:
        """Each input's attention over the support set, [points, examples], if there is any."""
        parts = [part for x in self._chunks if (part := self._predictor.attention(x)) is not None]
        return self._join([part.mT for part in parts]).T if parts else None

    @cached_property
    @torch.no_grad()
    def _first(self) -> Mixture | None:
        return self._predictor.distribution(self._chunks[0])

    @torch.no_grad()
    def _read(self, part: Callable[[Mixture], Tensor]) -> np.ndarray:
        parts = []
        for index, x in enumerate(self._chunks):
            mixture = self._predictor.distribution(x) if index else self._first
            if mixture is None:
                raise FewsightError("This model predicts a value only, with no uncertainty.")
            parts.append(part(mixture))
        return self._join(parts)

    @staticmethod
    def _join(parts: list[Tensor]) -> np.ndarray:
        return torch.cat(parts, -1)[0].detach().cpu().double().numpy()
