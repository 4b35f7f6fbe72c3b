"""From a file's bytes to grids of text, one for each sheet, indexed by the file's row numbers."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import pandas as pd
import pyarrow
import pyarrow.parquet
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from engine.errors import FewsightError
from engine.files import ZIP_ERRORS
from engine.tables.conventions import CODE_PAGES, Decimal

MOST_BYTES = 200_000_000
MOST_UNPACKED_BYTES = 500_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 20_000_000
HEAD = 200  # the rows in which the header and the delimiter are looked for

# In order of preference: a file with decimal commas splits evenly at its commas too.
DELIMITERS: dict[str, Decimal | None] = {"\t": None, ";": "comma", "|": "point", ",": "point"}
_EXTENT = re.compile(rb'<dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_FOREIGN_WORD = re.compile(r"[a-zA-Z]{0,20}[^\0-\x7f][^\0-@|]{0,20}")


@dataclass(frozen=True)
class Grid:
    """Holds the raw text cells of one sheet, before its header has been found."""

    cells: pd.DataFrame
    usual_decimal: Decimal | None  # what this kind of file nearly always uses
    sheet: str = ""
    doubt: str = ""  # a guess that the user should check


def grids(content: bytes, wanted: Sequence[str], encoding: str | None) -> list[Grid]:
    """Parse a file into a grid for each sheet. `wanted` names columns that the caller expects.

    The format is detected from the content, because exports are often misnamed.
    """
    if len(content) > MOST_BYTES:
        raise FewsightError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB.")
    if content.startswith(b"PAR1"):
        return [_parquet(content)]
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(content)
    return [_delimited(content, wanted, encoding)]


def folded(name: str) -> str:
    """Normalise a name's spacing, underscores and letter case, so that variants compare equal."""
    return " ".join(name.replace("_", " ").split()).casefold()


def _check_size(rows: int, columns: int) -> None:
    sizes = (rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")
    for size, most, unit in (*sizes, (rows * columns, MOST_CELLS, "cells")):
        if size > most:
            raise FewsightError(f"it has {size:,} {unit}; the limit is {most:,}.")


def _delimited(content: bytes, wanted: Sequence[str], encoding: str | None) -> Grid:
    code_page = CODE_PAGES[encoding or "western"]
    decoded = UnicodeDammit(content, user_encodings=["utf-8", code_page])
    text, used = decoded.unicode_markup, str(decoded.original_encoding)
    if text is None or "\0" in text:
        raise FewsightError("it is not a CSV, TSV, Excel or Parquet file.")
    if not text.strip():
        raise FewsightError("it is empty.")
    head = text[:1_000_000].splitlines()[:HEAD]
    try:
        delimiter = _delimiter(head, wanted)
        width = max(map(len, csv.reader(head, delimiter=delimiter, skipinitialspace=True)))
        _check_size(max(text.count("\n"), text.count("\r")), width)
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        reason = str(error).split("error: ")[-1].strip()
        raise FewsightError(f"its rows do not line up ({reason}).") from None
    cells.index += 1
    settled = used.startswith("utf") or (encoding and used == code_page)
    return Grid(cells, DELIMITERS[delimiter], doubt="" if settled else _doubt(text))


def _doubt(text: str) -> str:
    """Return a warning that the code page is a guess, or "" if the text is all ASCII.

    Nothing in a file says which code page it is in, so only the user can tell.
    """
    word = _FOREIGN_WORD.search(text)
    return (
        f"The file is not Unicode, so letters such as those in {word[0]!r} are a guess. If they "
        "are wrong, set --encoding, or save the file as CSV UTF-8."
        if word
        else ""
    )


def _delimiter(lines: list[str], wanted: Sequence[str]) -> str:
    """Choose the preferred delimiter among those that best split the lines into equal widths."""
    if len(wanted) == 1 and folded(wanted[0]) in {folded(line.strip('"')) for line in lines}:
        return "\t"  # a single column, whose commas belong to its numbers

    def agreement(delimiter: str) -> float:
        widths = Counter(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    return next(key for key, score in scores.items() if score >= 0.7 * max(scores.values()))


def _parquet(content: bytes) -> Grid:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        about = file.metadata
        _check_size(about.num_rows, about.num_columns)
        _check_unpacked(sum(about.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        table = file.read()
        table.validate(full=True)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise FewsightError(f"it is a damaged Parquet file ({error}).") from None
    columns: dict[int, pd.Series] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name.startswith("__index_level_") and pyarrow.types.is_integer(column.type):
            continue  # the row numbers that pandas keeps for a filtered frame
        try:
            cells = column.cast(pyarrow.string()).fill_null("").to_pandas()
        except pyarrow.ArrowException:
            continue  # lists and pictures can be neither tasks nor numbers
        columns[len(columns)] = pd.concat([pd.Series([name]), cells], ignore_index=True)
    return Grid(pd.DataFrame(columns, dtype=str), "point")


def _check_unpacked(size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise FewsightError(f"it unpacks to over the limit of {MOST_UNPACKED_BYTES // 10**6} MB.")


def _workbook(content: bytes) -> list[Grid]:
    try:
        if content.startswith(b"PK"):
            _check_workbook(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {
            n: book.get_sheet_by_name(n, load_merged_cells=False).to_python(skip_empty_area=False)
            for n in names
        }
    except (CalamineError, *ZIP_ERRORS) as error:
        raise FewsightError(f"it is not an Excel workbook that can be opened ({error}).") from None
    return [
        Grid(
            pd.DataFrame([list(map(_spelled, row)) for row in rows], range(1, len(rows) + 1)),
            "point",
            name,
        )
        for name, rows in sheets.items()
        if rows
    ]


def _check_workbook(archive: zipfile.ZipFile) -> None:
    _check_unpacked(sum(member.file_size for member in archive.infolist()))
    # One stray cell in a far corner would have the whole rectangle allocated.
    for name in archive.namelist():
        if "/worksheets/" in name and (extent := _EXTENT.search(archive.open(name).read(4096))):
            columns = reduce(lambda total, letter: 26 * total + letter - 64, extent[1], 0)
            _check_size(int(extent[2]), columns)


def _spelled(cell: object) -> str:
    """Return a cell as text, without the ".0" that Excel's floats add to a task's name like 7."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
