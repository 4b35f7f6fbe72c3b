"""From a collection of series to a verdict and a model."""

import io
import tempfile
import zipfile
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from engine.fitting.collection import Collection
from engine.fitting.comparison import OnValidated, compare_on
from engine.fitting.folds import fold, splits
from engine.fitting.plan import METHODS, Plan
from engine.fitting.verdict import Verdict, judge, title
from engine.models import store
from engine.models.card import CARD
from engine.models.encoding.values import answer_table
from engine.models.model import Model
from engine.progress import Progress, silent
from engine.tasks.columns import TableDescription

SHOT_COUNTS = (1, 2, 3, 5, 8, 12, 20)
UNITS = 100  # of progress, for each method on each fold


@dataclass(frozen=True, eq=False)
class Fit:
    """Holds the result of fitting a collection: the verdict and the recommended model."""

    collection: Collection
    verdict: Verdict
    # These three are of the first fold that chose the recommended method.
    models: dict[str, Model]
    meta: str  # the meta-learner that validation favoured
    test_tasks: tuple[int, ...]

    @property
    def model(self) -> Model:
        """The recommended model. It has never seen the tasks in `held_out`."""
        return self.models[self.verdict.method]

    @property
    def description(self) -> TableDescription:
        """The table's columns and their scaling, as in the recommended model's fold."""
        return cast(TableDescription, self.model.card.recipe.table)

    @property
    def held_out(self) -> dict[str, int]:
        """The index in the collection of each of the model's test tasks, by name."""
        return {self.collection.names[index]: index for index in self.test_tasks}

    def support(self, task: int, shots: int, draw: int = 0) -> np.ndarray:
        """Return the indices of a task's support rows. More shots extend the same set."""
        length, plan = self.collection.lengths[task], self.verdict.plan
        if plan.forecast:
            return np.arange(min(shots, length))
        return np.random.default_rng([plan.seed, task, draw]).permutation(length)[:shots]

    def predictions(self) -> pd.DataFrame:
        """Predict every row of the held-out tasks from each task's few support rows."""
        parts, layout = [], self.collection.layout
        for name, task in self.held_out.items():
            (x, y), shown = self.collection.task(task), self.support(task, self.verdict.plan.shots)
            prediction = self.model.adapt(x[shown], y[shown]).predict(x)
            columns = [
                pd.DataFrame({layout.task or "task": [name] * len(y)}),
                answer_table(self.description.inputs, x, prediction),
                pd.DataFrame({layout.y: y}),
                pd.DataFrame({"support": np.isin(np.arange(len(y)), shown)}),
            ]
            parts.append(pd.concat(columns, axis=1))
        return pd.concat(parts, ignore_index=True)

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> None:
        """Write the recommended model as a folder that `engine.load` opens."""
        state = dict(self.model.learner.state_dict())
        store.write(Path(folder), self.model.card, state, replace=replace)

    def zipped(self) -> bytes:
        """Return the recommended model's folder as a zip archive."""
        content = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(content, "w") as archive:
            self.save(folder)
            for file in (Path(folder, CARD), *Path(folder).glob("*.safetensors")):
                archive.write(file, file.name)
        return content.getvalue()

    def __str__(self) -> str:
        """Return the verdict in words."""
        return "\n".join([self.verdict.headline, *self.verdict.details])


def fit_collection(
    collection: Collection,
    plan: Plan,
    progress: Progress = silent,
    on_validated: OnValidated = lambda method, error: None,
) -> Fit:
    """Compare the methods on each fold, and recommend one.

    `on_validated` is called with each method and its validation error, as soon as that is measured.
    """
    folds = splits(collection, plan.shots, plan.seed)
    # Error is traced only up to support sizes at which half of the tasks have rows left to predict.
    room = max(0.75 * np.median(collection.lengths[folds[0]["test"]]), plan.shots)
    shot_counts = sorted(n for n in {*SHOT_COUNTS, plan.shots, 2 * plan.shots} if n <= room)

    def advance(index: int, method: str, done: int, total: int, activity: str = "") -> None:
        finished = index * len(METHODS) + METHODS.index(method) + done / total
        which = f", fold {index + 1} of {len(folds)}" * (len(folds) > 1)
        whole = len(folds) * len(METHODS)
        progress(int(UNITS * finished), UNITS * whole, f"Training {title(method)}{which}")

    trials = []
    for index, tasks in enumerate(folds):
        by_method: dict[str, Progress] = {m: partial(advance, index, m) for m in METHODS}
        rows = fold(collection, tasks, plan.forecast)
        trials.append(compare_on(rows, plan, len(folds), shot_counts, by_method, on_validated))
    verdict = judge(trials, plan, shot_counts, trials[0].description.target)
    first = next(trial for trial in trials if trial.chosen == verdict.method)
    return Fit(collection, verdict, first.models, first.meta, tuple(first.held_out.tolist()))
