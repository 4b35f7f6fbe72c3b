"""CSV that a spreadsheet opens without running any of it."""

import re

import numpy as np
import pandas as pd

from engine.tables.cells import EPOCH

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_dates(days: np.ndarray) -> list[str]:
    """Days since 1970 in ISO form, with a time only if any has one."""
    moments = EPOCH + pd.to_timedelta(np.round(days * 86_400), unit="s")
    timed = (moments != moments.normalize()).any()
    return list(moments.strftime("%Y-%m-%d %H:%M:%S" if timed else "%Y-%m-%d"))


def as_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from taking text for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_csv(table: pd.DataFrame) -> str:
    def safe(cell: object) -> object:
        return as_text(cell) if isinstance(cell, str) else cell

    table = table.apply(lambda cells: cells.map(safe) if cells.dtype.kind == "O" else cells)
    header = [as_text(str(name)) for name in table]
    return table.to_csv(index=False, header=header, float_format="%.15g", lineterminator="\n")
