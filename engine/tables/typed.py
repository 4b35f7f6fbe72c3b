"""Reading cells that a user has typed or pasted, by the same rules as a file's."""

import re

import numpy as np
import pandas as pd

from engine.errors import FewsightError
from engine.tables import cells as parse
from engine.tables.conventions import Conventions

# The reader's advice names command-line options, which a table on a page does not have.
_ADVICE = {
    r"set --decimal .*": "write it without a thousands mark, or with a fourth decimal.",
    r"set --dates .*": "write it as year-month-day.",
}


def read_typed(cells: pd.Series, usual: Conventions, *, date: bool = False) -> np.ndarray:
    """Parse a column's typed cells as numbers, or as days since 1970.

    A cell that can be read in only one way is read so. `usual` settles the others, and any that it
    leaves open are refused.
    """
    cells = cells.astype(str).str.strip()
    marks = [usual.decimal] if usual.decimal else []
    try:
        if date:
            return parse.days(cells, usual.dates)
        # In groups, or one cell's decimal comma would turn another's point into a thousands mark.
        values = pd.Series(np.nan, cells.index)
        for _, alike in cells.groupby(parse.possible_marks(cells)):
            values[alike.index] = parse.numbers(alike, None, lambda: marks, "point")
        return values.to_numpy()
    except FewsightError as error:
        message = str(error)
        for option, advice in _ADVICE.items():
            message = re.sub(option, advice, message)
        raise FewsightError(message) from None


def as_typed(value: float, usual: Conventions, *, date: bool = False) -> str:
    """Write a value as a user would type it, so that `read_typed` reads it back."""
    if date:
        moment = (parse.EPOCH + value * parse.DAY).round("s")
        return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    return f"{value:z.12g}".replace(".", parse.MARKS[usual.decimal or "point"][0])
