"""Real inputs and real targets."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from engine.distributions import Mixture
from engine.encoding.base import Encoding, check_sizes, numbers
from engine.errors import FewsightError
from engine.learners.base import MixturePredictor, Predictor
from engine.tasks.episode import Examples
from engine.tasks.family import Family

if TYPE_CHECKING:
    import pandas as pd

CHUNK = 1024  # queries at a time, which bounds memory however many there are


class ValueEncoding(Encoding):
    def __init__(self, family: Family, x: Any, y: Any, device: torch.device) -> None:
        super().__init__(family, x, y, device)
        inputs, targets = numbers(x, "x", family.input_shape[0]), numbers(y, "y", 1)
        check_sizes(len(inputs), len(targets))
        # One row of padding, so that no learner meets an axis of length zero.
        size = max(len(inputs), 1)
        x, y = (self._batch(np.resize(a, (size, a.shape[1]))) for a in (inputs, targets))
        self.support = Examples(x, y, torch.arange(size, device=device)[None] < len(inputs))

    def _batch(self, array: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32).to(self.device)[None]

    def predict(self, predictor: Predictor, x: Any) -> "ValuePrediction":
        inputs = numbers(x, "The query", self.family.input_shape[0])
        return ValuePrediction(predictor, self._batch(inputs))

    @classmethod
    def read_support(cls, family: Family, path: Path) -> tuple[np.ndarray, np.ndarray]:
        from engine.tables import read_numbers  # pandas is slow to import, and only files need it

        table = read_numbers(path, ("x", "y"))
        return table["x"].to_numpy(), table["y"].to_numpy()

    def answer_file(self, predict: Callable[[Any], Any], path: Path) -> "pd.DataFrame":
        from engine.tables import read_numbers

        table = read_numbers(path, ("x",))
        prediction = predict(table["x"])
        table["mean"] = prediction.mean
        if prediction.has_uncertainty:
            table["std"] = prediction.std
            table["lower95"], table["upper95"] = prediction.interval(0.95)
        return table


class ValuePrediction:
    """A prediction at some inputs, as NumPy arrays. Each part is computed when first read."""

    def __init__(self, predictor: Predictor, x: Tensor) -> None:
        self._predictor, self._chunks = predictor, x.split(CHUNK, 1)

    @cached_property
    def mean(self) -> np.ndarray:
        if isinstance(self._predictor, MixturePredictor):
            return self._read(lambda mixture: mixture.mean)
        return self._join([self._predictor.outputs(x)[..., 0] for x in self._chunks])

    @property
    def has_uncertainty(self) -> bool:
        return self._first is not None

    @cached_property
    def std(self) -> np.ndarray:
        """The standard deviation of a new observation."""
        return self._read(lambda mixture: mixture.std())

    def quantiles(self, levels: Sequence[float], observed: bool = True) -> np.ndarray:
        """[levels, points], of a new observation or of the function itself."""
        if not all(0 < level < 1 for level in levels):
            raise FewsightError(f"Quantile levels must lie between 0 and 1, not {list(levels)}.")
        return self._read(lambda m: m.quantiles(tuple(levels), observed).transpose(0, 1))

    def interval(self, level: float = 0.95, observed: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The central interval, (lower, upper), that holds `level` of the probability."""
        if not 0 < level < 1:
            raise FewsightError(f"An interval's level must lie between 0 and 1, not {level}.")
        lower, upper = self.quantiles([(1 - level) / 2, (1 + level) / 2], observed)
        return lower, upper

    @cached_property
    def samples(self) -> np.ndarray | None:
        """Whole sampled functions, [functions, points], from learners that have them."""
        parts = [part for x in self._chunks if (part := self._predictor.samples(x)) is not None]
        return self._join(parts) if parts else None

    @cached_property
    def _first(self) -> Mixture | None:
        return self._predictor.distribution(self._chunks[0])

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
