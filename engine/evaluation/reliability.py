"""Whether a model's intervals hold as many observations as they claim."""

from typing import Self

import numpy as np
from torch import Tensor

from engine.evaluation.benchmarks import Benchmark
from engine.evaluation.evaluate import evaluate
from engine.evaluation.metrics import NOMINAL, RELIABILITY
from engine.models.model import Model
from engine.settings import Settings
from engine.tasks.episode import EpisodeSpec

QUERIES = 10  # tasks differ far more than their points do, so many small ones tell the most


class Reliability(Settings):
    """Holds the points of a reliability diagram. A calibrated model lies on its diagonal."""

    nominal: tuple[float, ...]  # the levels of central intervals
    observed: tuple[float, ...]  # the share of new observations that fell inside each
    # For classes, `nominal` is the mean confidence in a bin, and `observed` the accuracy there.
    shares: tuple[float, ...] = ()  # of the queries, in each bin

    @property
    def error(self) -> float:
        """The mean distance from the diagonal; for classes, the expected calibration error."""
        gaps = np.abs(np.subtract(self.observed, self.nominal))
        return float(np.average(gaps, weights=self.shares or None))

    @classmethod
    def of_classes(cls, bins: Tensor) -> Self:
        """Build a classifier's diagram from each episode's confidence bins [tasks, bins, 3]."""
        sums = bins.double().nan_to_num().mean(0)
        share, confidence, credit = sums[sums[:, 0] > 0].T
        columns = (confidence / share, credit / share, share)
        nominal, observed, shares = (tuple(round(v, 5) for v in c.tolist()) for c in columns)
        return cls(nominal=nominal, observed=observed, shares=shares)

    @classmethod
    def of(cls, inside: Tensor | None) -> Self | None:
        """Build the diagram from each episode's coverage [tasks, levels], if there is any."""
        if inside is None:
            return None
        return cls(nominal=NOMINAL, observed=tuple(round(v, 4) for v in inside.mean(0).tolist()))


def reliability(model: Model, shots: int = 5, tasks: int = 200) -> Reliability | None:
    """Measure a model's interval coverage on test tasks of its own family.

    Return None for a model that gives no intervals.
    """
    benchmark = Benchmark(model.family, f"{shots}-shot", EpisodeSpec.fixed(shots, QUERIES))
    scores = evaluate(model.learner, benchmark.episodes(tasks), detail="cheap", device=model.device)
    return Reliability.of(scores.by_metric.get(RELIABILITY))
