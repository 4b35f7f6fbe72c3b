"""What a model says about one curve, step by step, in the form that a chart needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.evaluation.paths import adapted_after, batched
from engine.models.model import Adapted, Model


@dataclass(frozen=True)
class Question:
    """Holds a support set and what to predict from it, shared by all the models compared."""

    x: np.ndarray
    y: np.ndarray
    noise: float | None
    grid: np.ndarray  # where to predict
    truth: np.ndarray | None  # on the grid; NaN where it is unknown
    scored: tuple[float, float]  # the range of x over which the truth is compared
    levels: tuple[float, ...] = ()
    observed: bool = True
    samples: bool = False


@dataclass(frozen=True)
class Answer:
    """Holds a model's prediction on a question's grid, and its error."""

    mean: np.ndarray
    bands: dict[float, tuple[np.ndarray, np.ndarray]]  # empty for a model with no uncertainty
    samples: np.ndarray | None  # [functions, grid]
    error: float | None  # mean squared: from the truth, or else from the points, if there are any
    adapted: Adapted = field(compare=False, repr=False)


def answers(
    model: Model, question: Question, steps: Sequence[int], *, outline: bool = False, last: int = 0
) -> list[Answer]:
    """Return the answer after each of `steps`, of a run of `last` steps, as in `adapted_after`.

    With `outline`, only the last answer has bands and samples, which are most of the cost.
    """
    earlier = replace(question, levels=(), samples=False) if outline else question
    path = adapted_after(model, question.x, question.y, steps, last, question.noise)
    *before, final = {adapted.steps: adapted for adapted in path}.values()
    # The last step is answered alone, so that it is the same whichever steps come before it.
    found = [*_answers(before, earlier), *_answers([final], question)]
    by_step = {answer.adapted.steps: answer for answer in found}
    return [by_step[adapted.steps] for adapted in path]


def _answers(path: Sequence[Adapted], question: Question) -> Iterator[Answer]:
    levels = question.levels
    tails = [(1 + side * level) / 2 for level in levels for side in (-1, 1)]
    for together, run in batched(path):
        prediction, shape = together.predict_values(question.grid), (len(run), len(question.grid))
        means = prediction.mean.reshape(shape)
        edges = np.empty((0, 2, *shape))
        if levels and prediction.has_uncertainty:
            edges = prediction.quantiles(tails, question.observed).reshape(-1, 2, *shape)
        samples = prediction.samples if question.samples else None
        errors = _errors(together, means, question)
        for index, adapted in enumerate(run):
            bands = {
                level: (lower[index], upper[index])
                for level, (lower, upper) in zip(levels, edges, strict=False)
            }
            functions = None if samples is None else samples.reshape(-1, *shape)[:, index]
            yield Answer(means[index], bands, functions, errors[index], adapted)


def _errors(together: Adapted, means: np.ndarray, question: Question) -> list[float | None]:
    if question.truth is not None:
        low, high = question.scored
        known = ~np.isnan(question.truth)
        inside = known & (low <= question.grid) & (question.grid <= high)
        for scored in (inside, known):  # a sketch may lie wholly outside the range
            if scored.any():
                return np.square(means - question.truth)[:, scored].mean(1).tolist()
    if len(question.x):
        fitted = together.predict_values(question.x).mean.reshape(len(means), -1)
        return np.square(fitted - question.y).mean(1).tolist()
    return [None] * len(means)
