"""Predicting for many tasks at once, from a table of support rows and a table of queries."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from engine.errors import FewsightError
from engine.learners.base import Learner
from engine.learners.halvings import Halvings
from engine.models.encoding.base import check_sizes
from engine.models.encoding.table import TableSupport, check_classes, values_of
from engine.tables import Conventions, Table, read_table
from engine.tables.cells import is_number
from engine.tables.questions import introduced
from engine.tables.table import Source, left_out
from engine.tables.writing import spelled
from engine.tasks.columns import Column, Target
from engine.tasks.description import TableDescription
from engine.tasks.table import TableFamily
from engine.wording import counted

SAFETY_NET = "A step would have diverged, so the safety net shortened it."
BATCH_CELLS = 2**15  # of a batch's tasks times their support rows times their rows in all
# The built-in families of curves read their inputs and targets as they are.
PLAIN = TableDescription(
    inputs=(Column(name="x"),),
    target=Target(name="y"),
    listed=("x",),
    x_range=(0, 1),
    y_range=(0, 1),
)


@dataclass(frozen=True)
class Answers:
    """Holds a row of predictions for each query, and what the user should know of them."""

    table: pd.DataFrame
    notes: list[str]

    def logged(self) -> pd.DataFrame:
        """Return the table, and log each note as a warning."""
        for note in self.notes:
            logging.getLogger(__name__).warning("%s", note)
        return self.table


@dataclass(frozen=True)
class Grouped:
    """Holds rows' inputs and the index of each one's task."""

    x: np.ndarray
    tasks: np.ndarray

    def rows_of(self, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return these tasks' rows, padded with each one's first: [tasks, rows], and a mask."""
        starts, ends = (np.searchsorted(self.tasks, tasks, side) for side in ("left", "right"))
        places = np.arange(max((ends - starts).max(), 1))
        mask = places < (ends - starts)[:, None]
        return starts[:, None] + places * mask, mask


def description_of(learner: Learner) -> TableDescription:
    """Return the columns of a learner's tables, refusing a learner that has none."""
    if isinstance(learner.family, TableFamily):
        return learner.family.table
    if learner.family.kind != "curve":
        raise FewsightError("A classifier of points or images takes one task at a time.")
    if (learner.family.input_shape, learner.family.values) != ((1,), 1):
        raise FewsightError(
            "A model of several inputs or values takes one task at a time, by adapt."
        )
    return PLAIN


def answer_tables(
    learner: Learner,
    support: Source,
    query: Source,
    task: Sequence[str] | None,
    steps: int,
    conventions: Conventions,
    device: torch.device,
) -> Answers:
    """Adapt to each task's support rows, and predict its queries, in the order that they came."""
    table = description_of(learner)
    usual = Conventions.checked(table.conventions)
    wanted = [column.name for column in table.inputs if not column.fact]
    seen = read_table(support, conventions, wanted=[*wanted, table.target.name], usual=usual)
    asked = read_table(query, conventions, wanted=wanted, usual=usual, keep_blank=True)
    task = _task_columns(table, seen, asked) if task is None else task
    facts = [column for column in table.inputs if column.fact]
    known, names = _read(
        seen,
        support,
        "support",
        [*table.inputs, table.target],
        task,
        [c for c in facts if asked.has(c.name)],
    )
    check_classes(table.target, known[:, -1], "The support set")
    x, wanting = _read(asked, query, "query", table.inputs, task, facts * bool(len(known)))
    codes = pd.factorize(np.r_[names, _respelled(wanting, names)])[0]
    both = _with_facts(table, np.r_[known[:, :-1], x], codes)
    usable = ~np.isnan(known[:, -1]) & ~np.isnan(both[: len(known)]).all(1) & (names != "")
    answerable = ~np.isnan(x).all(1) & (wanting != "")
    given, needed = codes[: len(known)][usable], codes[len(known) :][answerable]
    found, halved = answer_rows(
        learner,
        (both[: len(known)][usable], known[usable, -1], given),
        (both[len(known) :][answerable], needed),
        steps,
        device,
    )
    found = found.set_axis(np.flatnonzero(answerable)).reindex(range(len(x)))
    found["outside"] = found["outside"].eq(True)
    notes = [*seen.notes, *asked.notes, *left_out(int((~usable).sum()), "support row")]
    if blank := int((~answerable).sum()):
        notes.append(
            f"Left {counted(blank, 'row')} without an answer, for want of a task or input."
        )
    if cold := len(np.setdiff1d(needed, given)):
        notes.append(
            f"{counted(cold, 'task')} had no support row, and got the prior: what the model "
            "expects of any new task."
        )
    if table is PLAIN:
        found = found.drop(columns="outside")
    elif outside := int(found["outside"].sum()):
        notes.append(
            f"Marked {counted(outside, 'row')} as outside what the model was fitted to. Such "
            "answers are extrapolated."
        )
    if halved:
        notes.append(SAFETY_NET)
    answers = beside(_echo(table, asked, query, task, x), found)
    return Answers(
        answers.set_axis(query.index) if isinstance(query, pd.DataFrame) else answers, notes
    )


@torch.no_grad()
def answer_rows(
    learner: Learner,
    support: tuple[np.ndarray, np.ndarray, np.ndarray],
    query: tuple[np.ndarray, np.ndarray],
    steps: int,
    device: torch.device,
) -> tuple[pd.DataFrame, bool]:
    """Answer queries (inputs, tasks) from support rows (inputs, targets, tasks).

    Return a row of answers for each query, and whether the safety net acted.
    """
    table, (x, y, given), (asked, needed) = description_of(learner), support, query
    by_task, order = np.argsort(given, kind="stable"), np.argsort(needed, kind="stable")
    # One more row of each gives padding something to point at.
    blank, typical = np.full((1, x.shape[1]), np.nan), table.target.restored(np.zeros(1))
    seen = Grouped(np.r_[x[by_task], blank], given[by_task])
    queries, y = Grouped(np.r_[asked[order], blank], needed[order]), np.r_[y[by_task], typical]
    parts, halvings = [], Halvings()
    for tasks in _batches(given, needed):
        rows, mask = seen.rows_of(tasks)
        check_sizes(mask.shape[1], mask.shape[1])
        shown = TableSupport(table, seen.x[rows], y[rows], mask, device)
        with halvings.watching():
            predictor = learner.answer(shown.examples, steps)
        rows, mask = queries.rows_of(tasks)
        prediction = shown.answer(predictor, queries.x[rows])
        part = pd.DataFrame(prediction.columns() | {"outside": prediction.outside})
        parts.append(part[mask.ravel()].set_axis(order[rows[mask]]))
    return pd.concat(parts).sort_index(), bool(halvings)


def _batches(given: np.ndarray, needed: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the tasks that have queries, in batches of similar sizes that need little padding."""
    tasks, queries = np.unique(needed, return_counts=True)
    if not len(tasks):
        yield np.zeros(1, int)  # which still gives the answers their columns
    shots = np.bincount(given, minlength=tasks.max(initial=0) + 1)[tasks]
    sizes = 2 ** np.ceil(np.log2(np.c_[shots, queries].clip(4))).astype(int)
    for size in np.unique(sizes, axis=0):
        alike = tasks[(sizes == size).all(1)]
        most = max(BATCH_CELLS // (size[0] * size.sum()), 1)
        yield from np.split(alike, range(most, len(alike), most))


def _read(
    cells: Table,
    source: Source,
    role: str,
    columns: Sequence[Column],
    task: Sequence[str],
    optional: Sequence[Column],
) -> tuple[np.ndarray, np.ndarray]:
    """Return a table's values [rows, columns], and the name of each row's task."""
    name = f"the {role} table" if isinstance(source, pd.DataFrame | bytes) else source
    with introduced(f"Could not read {name}. "):
        names = cells.task_names(task) if task else np.full(len(cells.cells), "all", object)
        return values_of(cells, columns, optional), names


def _task_columns(table: TableDescription, seen: Table, asked: Table) -> Sequence[str]:
    """Return the fitted table's task columns if they are there, and make sure of no others."""
    having = [cells for cells in (seen, asked) if any(map(cells.has, table.task))]
    if len(having) == 2 or any(len(set(cells.task_names(table.task))) > 1 for cells in having):
        return table.task
    inputs = [seen.column(name) for name in table.listed if seen.has(name)]
    own = {*inputs, *(seen.column(name) for name in [table.target.name] if seen.has(name))}
    for name in seen.columns if inputs and not having else ():
        if name not in own and seen.columns.count(name) == 1 and _groups(seen, asked, name, inputs):
            raise FewsightError(
                f"The column {name!r} seems to tell tasks apart, and the model does not know it. "
                "Name it as the task (--task), or ask for one task (--one-task, or task=())."
            )
    return ()


def _groups(seen: Table, asked: Table, name: str, inputs: list[str]) -> bool:
    """Tell whether a column's values recur as tasks' names would, or explain repeated inputs."""
    names = seen.task_names([name])
    if len(distinct := set(names) - {""}) < 2:
        return False
    recurring = len(distinct) <= len(names) / 2
    shared = asked.has(name) and bool(distinct & set(asked.task_names([name])))
    explains = (
        seen.cells.duplicated(inputs).any() and not seen.cells.duplicated([*inputs, name]).any()
    )
    named = not is_number(seen[name].cells).any()
    return (recurring and (shared or explains)) or (shared and (explains or named))


def _respelled(names: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Spell the queries' tasks as the support set does, where only a closing ".0" differs."""
    spellings = {name.removesuffix(".0"): name for name in set(known)} | {n: n for n in set(known)}
    return np.array(
        [spellings.get(n) or spellings.get(n.removesuffix(".0"), n) for n in names], object
    )


def beside(own: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Join a user's columns and the answers', which give way wherever a name is taken."""
    names = {name: f"{name} (predicted)" for name in answers if name in own}
    return pd.concat([own, answers.rename(columns=names)], axis=1)


def _with_facts(table: TableDescription, x: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """Fill in a fact that only some of a task's rows give."""
    facts = np.array([column.fact for column in table.inputs])
    known = pd.DataFrame(x).groupby(tasks).transform("first").to_numpy(float)
    return np.where(np.isnan(x) & facts, known, x)


def _echo(
    table: TableDescription, asked: Table, query: Source, task: Sequence[str], x: np.ndarray
) -> pd.DataFrame:
    """Return the queries' tasks and inputs: a data frame's own values, or a file's as read."""
    columns: dict[str, Any] = {name: asked.task_names([name]) for name in task}
    for column, values in zip(table.inputs, x.T, strict=True):
        if asked.has(column.name):
            # The file's own text, since a level that is new has no name in the model.
            own = asked.cells[asked.column(column.name)].to_numpy()
            columns[column.name] = own if column.levels else spelled(column, values)
    if isinstance(query, pd.DataFrame):
        columns |= {n: query[n].array for n in columns if list(query.columns).count(n) == 1}
    return pd.DataFrame({name: columns[name] for name in (*task, *table.listed) if name in columns})
