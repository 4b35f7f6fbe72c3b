"""Real inputs and real targets."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from engine.display.result import plotted
from engine.distributions import Mixture
from engine.errors import FewsightError
from engine.learners.base import MixturePredictor, Predictor
from engine.models.calibrated import CHUNK
from engine.models.encoding.base import Encoding, check_sizes, numbers
from engine.models.encoding.prediction import Prediction, answering
from engine.tasks.episode import Examples
from engine.tasks.family import Family
from engine.wording import counted

if TYPE_CHECKING:
    import plotly.graph_objects as go

KEPT_COMPONENTS = 2**20  # of a prediction's mixtures, over all its queries


class ValueEncoding(Encoding):
    """Encodes the points of a curve."""

    def __init__(self, family: Family, x: Any, y: Any, device: torch.device) -> None:
        super().__init__(family, x, y, device)
        inputs, targets = _column(x, "x", "x"), _column(y, "y", "y")
        check_sizes(len(inputs), len(targets))
        # An empty support set gets one row of padding, so no learner meets an axis of length zero.
        size = max(len(inputs), 1)
        x, y = (self._batch(np.resize(a, (size, a.shape[1]))) for a in (inputs, targets))
        self.support = Examples(x, y, torch.arange(size, device=device)[None] < len(inputs))

    def _batch(self, array: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32).to(self.device)[None]

    def predict(self, predictor: Predictor, x: Any) -> "ValuePrediction":
        return ValuePrediction(predictor, self._batch(_column(x, "The query", "x")))


def _column(values: Any, name: str, heading: str) -> np.ndarray:
    """Return one column of numbers. Of a data frame that has the `heading`, that is the one."""
    named = heading in (values if isinstance(values, Mapping) else getattr(values, "columns", ()))
    return numbers(values[heading] if named else values, name, 1)


def check_levels(levels: Sequence[float]) -> None:
    """Raise an error unless all quantile levels are probabilities."""
    if not all(0 < level < 1 for level in levels):
        raise FewsightError(f"Quantile levels must lie between 0 and 1, not {list(levels)}.")


class ValuePrediction(Prediction):
    """Holds a regression prediction at some inputs, as NumPy arrays, task after task.

    Each part is computed when first read, and without gradients, which lets the networks use their
    faster kernels.
    """

    def __init__(self, predictor: Predictor, x: Tensor) -> None:
        super().__init__(x)
        self._predictor, self._chunks = predictor, x.split(CHUNK, 1)
        self._kept: dict[int, Mixture | None] = {}  # by chunk

    @cached_property
    @answering
    def mean(self) -> np.ndarray:
        """The predictive mean, or the point prediction if there is no distribution: [points]."""
        if isinstance(self._predictor, MixturePredictor):
            return self._read(lambda mixture: mixture.mean)
        outputs = [self._predictor.outputs(x)[..., 0] for x in self._chunks]
        return self._join(outputs)

    @property
    def has_uncertainty(self) -> bool:
        """Whether there is a predictive distribution, which `std` and the intervals need."""
        return self._mixture(0) is not None

    @cached_property
    def std(self) -> np.ndarray:
        """The standard deviation of a new observation."""
        return self._read(lambda mixture: mixture.std())

    def quantiles(self, levels: Sequence[float], observed: bool = True) -> np.ndarray:
        """Return quantiles [levels, points] of a new observation or of the function itself."""
        check_levels(levels)
        return self._read(lambda m: m.quantiles(tuple(levels), observed).transpose(0, 1))

    def interval(self, level: float = 0.95, observed: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return the central interval, (lower, upper), that holds `level` of the probability."""
        if not 0 < level < 1:
            raise FewsightError(f"An interval's level must lie between 0 and 1, not {level}.")
        lower, upper = self.quantiles([(1 - level) / 2, (1 + level) / 2], observed)
        return lower, upper

    def columns(self) -> dict[str, Any]:
        """Return the mean and any uncertainty as the columns of a table."""
        if not self.has_uncertainty:
            return {"mean": self.mean}
        lower, upper = self.interval(0.95)
        return {"mean": self.mean, "std": self.std, "lower95": lower, "upper95": upper}

    def plot(self) -> "go.Figure":
        """Draw the mean and any 95% interval, with the support set."""
        from engine.display.predictions import values_figure  # which imports pandas

        shape = len(self), int(np.prod(self.mean.shape[1:]))
        ends = None
        if self.has_uncertainty:
            lower, upper = self.interval(0.95)
            ends = lower.reshape(shape), upper.reshape(shape)
        series, shown = self.origin.series, self.origin.encoding.shown()
        return plotted(values_figure(series, self.query, self.mean.reshape(shape), ends, *shown))

    def _summary(self) -> str:
        mean = np.array2string(
            self.mean, separator=", ", formatter={"float_kind": "{:.4g}".format}, threshold=6
        )
        return f"{counted(len(self), 'point')}, mean {mean}"

    @cached_property
    def samples(self) -> np.ndarray | None:
        """Whole sampled functions, [functions, points], from learners that have them."""
        return self._samples()

    @answering
    def _samples(self) -> np.ndarray | None:
        parts = [part for x in self._chunks if (part := self._predictor.samples(x)) is not None]
        return self._join(parts) if parts else None

    @cached_property
    @answering
    def attention(self) -> np.ndarray | None:
        """Each input's attention over the support set, [points, examples], if there is any."""
        parts = [part for x in self._chunks if (part := self._predictor.attention(x)) is not None]
        return self._join([part.mT for part in parts]).T if parts else None

    @answering
    def _mixture(self, chunk: int) -> Mixture | None:
        """Return a chunk's distribution. The first few are kept for the next part that is read."""
        if chunk in self._kept:
            return self._kept[chunk]
        mixture = self._predictor.distribution(self._chunks[chunk])
        if mixture is None or chunk * mixture.means.numel() < KEPT_COMPONENTS:
            self._kept[chunk] = mixture
        return mixture

    @answering
    def _read(self, part: Callable[[Mixture], Tensor]) -> np.ndarray:
        parts = []
        for mixture in map(self._mixture, range(len(self._chunks))):
            if mixture is None:
                raise FewsightError("This model predicts a value only, with no uncertainty.")
            parts.append(part(mixture))
        return self._join(parts)

    @staticmethod
    def _join(parts: list[Tensor]) -> np.ndarray:
        return torch.cat(parts, -1).movedim(0, -2).flatten(-2).detach().cpu().double().numpy()
