"""Reading numbers and dates as people spell them. Cells are indexed by the file's rows."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from engine.errors import FewsightError
from engine.tables.conventions import DateOrder, Decimal

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "?")
ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")  # of spreadsheets' formulas
EPOCH = pd.Timestamp("1970-01-01", tz="UTC")
DAY = pd.Timedelta(days=1)
MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}

_NUMERIC_DATE = r"^(\d{1,2})([/.\-]) ?(\d{1,2})[/.\-] ?(\d{4}|\d{2})\b(.*)$"
# A parser would complete "May" or "12" from today's date, so a date must show its year.
_WHOLE_DATE = r"\d{4}[-/. ]\w|\w[-/., ]+\d{4}|\d[-/. ]+\w+[-/., ]+\d|[a-zA-Z]{3}-\d\d$|^\d{8}T"


class Ambiguous(FewsightError):
    """The cells can be read in two ways, and one of the conventions settles which."""


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING + ERRORS)


def _bare(cells: pd.Series) -> pd.Series:
    """Without currency, and with minus signs and groups of digits spelled in one way."""
    cells = cells.str.replace("^'|\\s*[$€£¥]\\s*", "", regex=True).str.replace("−", "-")
    cells = cells.str.replace(r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    return cells.str.replace("[ '’]", "_", regex=True).str.replace("_%", "%")


def _fits(bare: pd.Series, decimal: Decimal) -> pd.Series:
    mark, group = MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}_]\d{{2,3}})*[{group}_]\d{{3}})"
    return bare.str.fullmatch(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?%?")


def is_number(cells: pd.Series) -> pd.Series:
    bare = _bare(cells)
    return _fits(bare, "point") | _fits(bare, "comma")


def shown_decimals(cells: pd.Series) -> list[Decimal]:
    """The decimal marks that some cell can only be read with, the commoner first."""
    bare = _bare(cells)
    point, comma = _fits(bare, "point"), _fits(bare, "comma")
    counts: dict[Decimal, int] = {"point": (point & ~comma).sum(), "comma": (comma & ~point).sum()}
    return sorted((key for key in counts if counts[key]), key=lambda key: -counts[key])


def numbers(
    cells: pd.Series,
    decimal: Decimal | None,
    elsewhere: Callable[[], list[Decimal]],
    usual: Decimal | None,
) -> np.ndarray:
    """`elsewhere` gives the marks that the rest of the file shows, for a column that shows none."""
    bare = _bare(cells)
    marked = bare.str.contains("[.,]")
    if decimal is None and marked.any():
        if (shown := shown_decimals(cells)) or len(shown := elsewhere()) == 1:
            decimal = shown[0]
        elif usual and bare.str.contains(MARKS[usual][0], regex=False).any():
            decimal = usual
        else:
            _refuse(cells, ~is_number(cells), "is not a number")
            problem = "has either a decimal or a thousands mark: set --decimal to point or comma"
            _refuse(cells, marked, problem, Ambiguous)
    decimal = decimal or "point"
    if not (fits := _fits(bare, decimal)).all():
        _refuse(cells, ~is_number(cells), "is not a number")
        _refuse(cells, ~fits, f"is not written with a decimal {decimal}")
    mark, group = MARKS[decimal]
    plain = bare.str.replace(f"[{group}_%]", "", regex=True).str.replace(mark, ".")
    values = plain.astype(float).to_numpy() / np.where(bare.str.endswith("%"), 100, 1)
    _refuse(cells, ~np.isfinite(values), "is too large")
    return values


def is_date(cells: pd.Series) -> pd.Series:
    return cells.str.contains(_WHOLE_DATE) & ~is_number(cells)


def days(cells: pd.Series, order: DateOrder | None) -> np.ndarray:
    """Dates, with or without a time, as days since 1970. Time zones are brought to UTC."""
    distinct = cells.drop_duplicates()
    _refuse(distinct, ~is_date(distinct), "is not a date")
    parts = distinct.str.extract(_NUMERIC_DATE)
    first, second = parts[0].astype(float), parts[2].astype(float)
    if order is None:
        if (first > 12).any() or (parts[1] == ".").any():
            order = "day-first"
        elif not (second > 12).any():
            problem = (
                "could have the day or the month first: set --dates to day-first or month-first"
            )
            _refuse(distinct, (first - second).abs() > 0, problem, Ambiguous)
    month, day = (parts[2], parts[0]) if order == "day-first" else (parts[0], parts[2])
    _refuse(distinct, month.astype(float) > 12, f"is not a {order or 'month-first'} date")
    spelled = (month + "/" + day + "/" + parts[3] + parts[4]).fillna(distinct)
    # Excel shows a month as Mar-24.
    spelled = spelled.str.replace(r"^([a-zA-Z]{3}-\d\d)$", r"1-\1", regex=True)
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce")
    _refuse(distinct, ~moments.dt.year.between(1000, 2999), "is not a date")
    elapsed = ((moments - EPOCH) / DAY).to_numpy()
    return elapsed[pd.Index(distinct).get_indexer(pd.Index(cells))]


def _refuse(
    cells: pd.Series,
    wrong: pd.Series | np.ndarray,
    problem: str,
    error: type[FewsightError] = FewsightError,
) -> None:
    if wrong.any():
        row, cell = next(iter(cells[np.asarray(wrong)].items()))
        place = "the header" if cells.name is None else f"row {row}, column {cells.name!r}"
        raise error(f"In {place}: {cell[:60]!r} {problem}.")
