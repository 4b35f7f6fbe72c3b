"""A table's series as numbers, in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from engine.errors import FewsightError
from engine.fitting.layout import Layout, guess_layout, measured_columns, positions
from engine.tables import Conventions, Table, cells, read_table
from engine.tables.table import Source, left_out

LARGEST = 1e100
TOTALS = ("total", "grand total", "sum", "average", "mean")


@dataclass(frozen=True)
class Collection:
    """Holds a table's tasks as arrays of inputs and targets.

    Tasks are sorted by name and their rows by input, so a file's order changes nothing.
    """

    layout: Layout
    dates: tuple[bool, ...]  # for each input
    names: np.ndarray  # [tasks]
    starts: np.ndarray  # [tasks + 1]
    x: np.ndarray  # [rows, inputs]
    y: np.ndarray  # [rows]
    notes: tuple[str, ...]
    conventions: Conventions  # how the table writes numbers and dates, as far as it shows

    @classmethod
    def of(cls, table: Table, layout: Layout) -> Self:
        """Extract a table's tasks, and note any that are left out."""
        tasks, values, dates, notes = (_wide if layout.wide else _long)(table, layout)
        if len(tasks) and np.abs(values).max() > LARGEST:
            raise FewsightError(f"The table has a value beyond ±{LARGEST:g}.")
        if len(tasks) and (last := tasks.iloc[-1]).lower() in TOTALS:
            notes.append(f"Left out {last!r}, which sums up the other tasks.")
            tasks, values = tasks[tasks != last], values[tasks != last]
        codes, names = pd.factorize(tasks, sort=True)
        counts = np.bincount(codes, minlength=len(names))
        if lone := int((counts == 1).sum()):
            notes.append(f"Left out {lone:,} task{'s' * (lone > 1)} with a single row.")
        if not (kept := counts > 1).any():
            raise FewsightError(" ".join(["No task has two usable rows.", *notes]))
        names = names[kept]
        plain = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
        if len(alike := names[plain.duplicated(keep=False)]):
            notes.append(
                f"Names that differ in letter case or other details, like {alike[0]!r}, are "
                "separate tasks."
            )
        order = np.lexsort((*values.T[::-1], codes))
        values = values[order[kept[codes[order]]]]
        for name, column in zip((*layout.x, layout.y), values.T, strict=True):
            if not np.ptp(column):
                raise FewsightError(f"{name!r} is the same in every row, so it tells nothing.")
        starts = np.r_[0, counts[kept].cumsum()]
        x, y = values[:, :-1], values[:, -1]
        shown = table.shown_conventions(_dates(table, layout, dates))
        return cls(layout, dates, np.asarray(names), starts, x, y, (*table.notes, *notes), shown)

    @property
    def lengths(self) -> np.ndarray:
        """The number of rows in each task."""
        return np.diff(self.starts)

    @property
    def summary(self) -> str:
        """A description of the tasks, the target and the inputs, for the user."""
        layout, short, long = self.layout, self.lengths.min(), self.lengths.max()
        rows = f"{short:,}" if short == long else f"{short:,} to {long:,}"
        return (
            f"{len(self.names):,} tasks ({layout.task or 'a row each'}) of {rows} rows. "
            f"Predicting {layout.y} from {', '.join(layout.x)}."
        )

    def task(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a task's inputs [rows, inputs] and targets [rows]."""
        rows = slice(self.starts[index], self.starts[index + 1])
        return self.x[rows], self.y[rows]


def read_collection(
    source: Source,
    conventions: Conventions | None = None,
    task: str | None = None,
    x: Sequence[str] = (),
    y: str | None = None,
    wide: bool | None = None,
) -> Collection:
    """Read a table as a collection of tasks, guessing any part of its layout that is not given."""
    named = [name for name in (task, *x, y) if name]
    table = read_table(source, conventions, wanted=named if len(named) > 1 else ())
    return Collection.of(table, guess_layout(table, task, x, y, wide))


Read = tuple[pd.Series, np.ndarray, tuple[bool, ...], list[str]]  # tasks, values, dates, notes


def _long(table: Table, layout: Layout) -> Read:
    packed = [name for name in layout.x if _packed(table.cells[table.column(name)])]
    dates = tuple(name in packed or table.content(name) == "date" for name in layout.x)
    numeric, task = [*layout.x, layout.y], str(layout.task)
    dated = [name for name, date in zip(layout.x, dates, strict=True) if date]
    rows = table.select(numeric, texts=[task], dates=dated)
    notes = left_out(len(table.cells) - len(rows), "row")
    notes += [f"Read the digits in {name!r} as dates." for name in packed]
    return rows[task], rows[numeric].to_numpy(float), dates, notes


def _dates(table: Table, layout: Layout, dates: tuple[bool, ...]) -> pd.Series | None:
    """Return the cells of the first input that is a date, if there is one."""
    if not any(dates):
        return None
    if layout.wide:
        return pd.Series(measured_columns(table, layout.task)[0])
    return table.cells[table.column(layout.x[dates.index(True)])]


def _packed(column: pd.Series) -> bool:
    distinct = column.drop_duplicates()
    return cells.are_packed_dates(distinct[~cells.is_missing(distinct)])


def _wide(table: Table, layout: Layout) -> Read:
    measured, _ = measured_columns(table, layout.task)
    inputs, dates = positions(table, measured)
    rows = table.cells
    names = rows[layout.task] if layout.task else "row " + rows.index.to_series().astype(str)
    grid = np.full((len(rows), len(measured)), np.nan)
    for index, name in enumerate(measured):
        column = rows[table.column(name)]
        present = ~cells.is_missing(column) & (names != "")
        grid[present, index] = table.numbers(column[present])
    row, place = np.nonzero(~np.isnan(grid))
    notes = left_out(grid.size - len(row), "cell")
    if len(repeated := names[names.duplicated() & (names != "")]):
        notes.append(f"Rows that share a name, like {repeated.iloc[0]!r}, were joined as one task.")
    if unused := [name for name in table.columns if name not in {layout.task, *measured}]:
        notes.append(f"Columns not used: {', '.join(unused[:12])}.")
    return names.iloc[row], np.stack([inputs[place], grid[row, place]], 1), (dates,), notes
