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

CENTURY = pd.DateOffset(years=100)
LAST_SHORT_YEAR = 2049  # two digits stand for this year or one of the 99 before it

# A time or a weekday, three numbers, and the rest.
_NUMERIC_DATE = r"^((?:\d\d?:[\d:]+)?\D*)\b(\d\d?)[/.\-] ?(\d\d?)[/.\-] ?(\d{4}|\d\d)\b(.*)$"
_YEAR, _MONTH, _DAY = r"(19\d\d|20\d\d)", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# Spellings that the parser does not know, and what it reads in their place.
_PACKED_DATES = {
    _YEAR + _MONTH + _DAY: r"\1-\2-\3",
    _YEAR + _MONTH: r"\1-\2-01",
    rf"{_MONTH}\.{_YEAR}": r"\2-\1-01",
}
_PERIODS = {
    r"([a-zA-Z]{3}-\d\d)": r"1-\1",
    rf"(Q[1-4])[ /-]{_YEAR}": r"\2-\1",
    rf"{_YEAR} ?(Q[1-4])": r"\1-\2",
}
# A parser would complete "May" or "12" from today's date, so a date must show its year.
_WHOLE_DATE = (
    r"\d{4}[-/. ]\w|\w[-/., ]+\d{4}|\d[-/. ]+\w+[-/., ]+\d|[a-zA-Z]{3}-\d\d$|^\d{8}T|^\d{4}Q"
)


def is_missing(cells: pd.Series) -> pd.Series:
    """Tell which cells are empty, or hold a missing-value marker or a spreadsheet's error code."""
    return cells.str.lower().isin(MISSING + ERRORS)


def _bare(cells: pd.Series) -> pd.Series:
    """Strip currency signs, and normalise minus signs and the spaces or apostrophes in numbers."""
    cells = cells.str.replace("^'|\\s*[$€£¥]\\s*", "", regex=True).str.replace("−", "-")
    cells = cells.str.replace(r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
    return cells.str.replace("[ '’]", "_", regex=True).str.replace("_%", "%")


def _fits(bare: pd.Series, decimal: Decimal) -> pd.Series:
    mark, group = MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}_]\d{{2,3}})*[{group}_]\d{{3}})"
    return bare.str.fullmatch(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?%?")


def is_number(cells: pd.Series) -> pd.Series:
    """Tell which cells can be read as numbers, with either a decimal point or a decimal comma."""
    bare = _bare(cells)
    return _fits(bare, "point") | _fits(bare, "comma")


def possible_marks(cells: pd.Series) -> list[pd.Series]:
    """Tell, for each decimal mark, which cells can be read with it."""
    return [_fits(_bare(cells), decimal) for decimal in MARKS]


def shown_decimals(cells: pd.Series) -> list[Decimal]:
    """Return the decimal marks that some cell can only be read with, the commoner first."""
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
    """Parse a column's cells as floats, or raise an error that names the first bad one.

    Without `decimal`, the mark is inferred from the column, then from `elsewhere`, which returns
    the marks that the rest of the file shows, and then from the file format's `usual` one. A column
    that remains ambiguous is refused.
    """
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
            _refuse(cells, marked, problem)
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
    """Tell which cells look like dates that include a year, and are not numbers."""
    return cells.str.contains(_WHOLE_DATE) & ~is_number(cells)


def are_packed_dates(cells: pd.Series) -> bool:
    """Tell whether all cells are dates such as 20240304, 202403 or 03.2024.

    Read as numbers, these would jump at the end of a month or a year.
    """
    return len(cells) > 0 and any(cells.str.fullmatch(form).all() for form in _PACKED_DATES)


def days(cells: pd.Series, order: DateOrder | None) -> np.ndarray:
    """Parse dates, with or without a time, as days since 1970. Time zones are converted to UTC."""
    distinct = spelled = cells.drop_duplicates()
    for form, plainly in (_PACKED_DATES | _PERIODS).items():
        spelled = spelled.str.replace(f"^{form}$", plainly, regex=True)
    _refuse(distinct, ~is_date(spelled), "is not a date")
    spelled = _month_first(distinct, order).fillna(spelled)
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce")
    _refuse(distinct, ~moments.dt.year.between(1000, 2999), "is not a date")
    # The parser picks a century by today's date, and would put 1965 after 1985.
    short = ~spelled.str.contains(r"\d{4}")
    moments = moments.mask(short & (moments.dt.year > LAST_SHORT_YEAR), moments - CENTURY)
    if moments.dt.year.max() - moments.dt.year.min() > 90:
        _refuse(distinct, short, "could be in either century: write the years in full")
    elapsed = ((moments - EPOCH) / DAY).to_numpy()
    return elapsed[pd.Index(distinct).get_indexer(pd.Index(cells))]


def shown_order(cells: pd.Series) -> DateOrder | None:
    """Return the order in which dates such as 03/04/24 are read, if these cells settle it."""
    cells = cells.drop_duplicates()
    parts = cells.str.extract(_NUMERIC_DATE)
    try:
        return _order(cells, parts) if (parts[1] != parts[2])[parts[1].notna()].any() else None
    except FewsightError:
        return None


def _month_first(cells: pd.Series, order: DateOrder | None) -> pd.Series:
    """Rewrite dates such as 03/04/24 as month/day/year. Any other cell comes back missing."""
    parts = cells.str.extract(_NUMERIC_DATE)
    order = order or _order(cells, parts)
    places = {"day-first": (2, 1, 3), "month-first": (1, 2, 3), "year-first": (2, 3, 1)}
    month, day, year = (parts[place] for place in places[order])
    _refuse(cells, (month.astype(float) > 12) | (day.astype(float) > 31), f"is not a {order} date")
    return month + "/" + day + "/" + year + parts[4] + " " + parts[0]


def _order(cells: pd.Series, parts: pd.DataFrame) -> DateOrder:
    first, second, third = (parts[place].astype(float) for place in (1, 2, 3))
    if second.max() > 12:
        return "month-first"
    # A series' days vary more than its years.
    if third.max() <= 31 and third.max() - third.min() > first.max() - first.min():
        problem = "could begin with its year: set --dates to day-first, month-first or year-first"
        _refuse(cells, first.notna(), problem)
    if not (first.max() > 12 or cells.str.contains(r"\d\. ?\d+\.").any()):
        problem = "could have the day or the month first: set --dates to day-first or month-first"
        _refuse(cells, (first - second).abs() > 0, problem)
    return "day-first"


def _refuse(cells: pd.Series, wrong: pd.Series | np.ndarray, problem: str) -> None:
    if wrong.any():
        row, cell = next(iter(cells[np.asarray(wrong)].items()))
        place = "the header" if cells.name is None else f"row {row}, column {cells.name!r}"
        raise FewsightError(f"In {place}: {cell[:60]!r} {problem}.")
