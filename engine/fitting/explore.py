"""What a fitted model says about one task of a table, along the table's first input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.evaluation.answers import Answer, Question, answers
from engine.fitting.fit import Fit
from engine.models.model import Model

GRID = 161
BEYOND = 0.05
MOST_SHOWN = 400  # of a task's rows


@dataclass(frozen=True)
class Slice:
    """Views one task of a fitted table along its first input, with `points` as the support set.

    Rows and points are [inputs..., target], in the user's units.
    """

    fit: Fit
    task: int | None  # None: a new task, with no rows
    points: np.ndarray
    reach: tuple[float, ...] = ()  # values of the first input that the grid must include

    @property
    def rows(self) -> np.ndarray:
        """The task's rows, thinned evenly to at most MOST_SHOWN."""
        if self.task is None:
            return self.points[:0]
        rows = np.column_stack(self.fit.collection.task(self.task))
        return rows[:: -(-len(rows) // MOST_SHOWN)]

    @property
    def asked(self) -> np.ndarray:
        """The inputs to predict at: the task's own or, for a new task, those of the others."""
        if self.task is not None:
            return self.fit.collection.task(self.task)[0]
        values = np.unique(self.fit.collection.x[:, 0])
        return self.completed(values[:: -(-len(values) // MOST_SHOWN)])

    @property
    def hidden(self) -> np.ndarray:
        """The task's rows that are not among the points."""
        rows = self.rows
        return rows[~(rows[:, None, :-1] == self.points[:, :-1]).all(2).any(1)]

    @property
    def trained_range(self) -> tuple[float, float]:
        """The range of the first input over the training tasks, in the user's units."""
        table = self.fit.description
        low, high = table.inputs[0].restored(np.array(table.x_range))
        return float(low), float(high)

    def completed(self, first: np.ndarray) -> np.ndarray:
        """Extend values of the first input to full input vectors.

        The other inputs are interpolated from the task's rows or, for a new task, from the points.
        With neither, they take their typical values.
        """
        known = self.rows if self.task is not None else self.points[self.points[:, 0].argsort()]
        others = [
            np.interp(first, known[:, 0], known[:, index]) if len(known) else first * 0 + c.centre
            for index, c in enumerate(self.fit.description.inputs[1:], 1)
        ]
        return np.column_stack([first, *others])

    @property
    def question(self) -> Question:
        """The points and the prediction grid along the first input only, as a chart needs them."""
        low, high = self.trained_range
        reach = np.r_[low, high, self.rows[:, 0], self.reach]
        margin = BEYOND * np.ptp(reach)
        grid = np.linspace(reach.min() - margin, reach.max() + margin, GRID)
        return Question(self.points[:, 0], self.points[:, -1], 0, grid, None, (low, high), (0.95,))

    def answers(self, model: Model, steps: Sequence[int]) -> list[Answer]:
        """Return the model's answer on the grid after each of `steps`.

        Each error is the root mean squared error on the hidden rows, or None if there are none.
        """
        question, hidden = self.question, self.hidden
        inputs = np.r_[self.completed(question.grid), hidden[:, :-1]]
        whole = replace(question, x=self.points[:, :-1], grid=inputs)

        def on_grid(answer: Answer) -> Answer:
            misses = answer.mean[GRID:] - hidden[:, -1]
            bands = {k: (low[:GRID], high[:GRID]) for k, (low, high) in answer.bands.items()}
            error = float(np.sqrt(np.mean(misses**2))) if len(hidden) else None
            return replace(answer, mean=answer.mean[:GRID], bands=bands, error=error)

        return [on_grid(answer) for answer in answers(model, whole, steps)]
