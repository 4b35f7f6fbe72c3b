"""Sorts the files that users hold into splits and classes."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

import pyarrow
import pyarrow.parquet

from engine.data.files import File, Spool
from engine.errors import FewsightError

# The split of Vinyals et al. (2016). Gurmukhi alone is divided between training and test.
_VALIDATION_ALPHABETS = {"Armenian", "Bengali", "Early_Aramaic", "Hebrew", "Mkhedruli_(Georgian)"}
_TEST_ALPHABETS = {
    *("Kannada", "Keble", "Malayalam", "Manipuri", "Mongolian", "Oriya", "Sylheti", "Tengwar"),
    *("Old_Church_Slavonic_(Cyrillic)", "Syriac_(Serto)", "Tibetan", "ULOG"),
}
_FIRST_GURMUKHI_TEST_CHARACTER = 42

_SPLIT_NAMES = {"train": "train", "test": "test"} | dict.fromkeys(
    ("val", "valid", "validation"), "validation"
)


class Example(NamedTuple):
    """Holds an image file with the split and the class that it belongs to."""

    split: str
    label: str
    file: File


def omniglot(files: list[File], spool: Spool) -> list[Example]:
    """Sort files laid out as ALPHABET/characterNN/*.png, at any depth, into splits and classes."""
    examples = []
    for file in files:
        character = file.path.parent
        number = re.fullmatch(r"character(\d+)", character.name)
        if file.is_image and number:
            alphabet = character.parent.name
            split = _omniglot_split(alphabet, int(number[1]))
            examples.append(Example(split, f"{alphabet}/{character.name}", file))
    if not examples:
        raise FewsightError(
            "Found no Omniglot drawings. Give the folder that holds images_background and "
            "images_evaluation, zipped or unpacked."
        )
    return examples


def _omniglot_split(alphabet: str, character: int) -> str:
    if alphabet in _VALIDATION_ALPHABETS:
        return "validation"
    last_of_gurmukhi = alphabet == "Gurmukhi" and character >= _FIRST_GURMUKHI_TEST_CHARACTER
    return "test" if alphabet in _TEST_ALPHABETS or last_of_gurmukhi else "train"


def mini_imagenet(files: list[File], spool: Spool) -> list[Example]:
    """Find examples laid out as SPLIT/CLASS/*.jpg, SPLIT*.parquet, or SPLIT.csv with images."""
    examples = (
        list(_class_folders(files)) or list(_parquet_rows(files, spool)) or list(_listed(files))
    )
    if not examples:
        raise FewsightError(
            "Found no miniImageNet split. Give a folder or archive that holds train.csv, val.csv "
            "and test.csv with the images; or train, val and test folders with a folder for each "
            "class; or train, validation and test Parquet files."
        )
    return examples


def _class_folders(files: list[File]) -> Iterator[Example]:
    for file in files:
        label = file.path.parent
        split = _SPLIT_NAMES.get(label.parent.name.lower())
        # "test/images" is the CSV layout in a folder that happens to be called "test".
        if file.is_image and split and label.name != "images":
            yield Example(split, label.name, file)


def _tables(files: list[File], suffix: str) -> Iterator[tuple[str, File]]:
    """Yield (split, file) for the likes of val.csv, train-0-of-3.parquet or train/0000.parquet."""
    for file in files:
        if file.path.suffix.lower() == suffix:
            stem = file.path.parent.name if file.path.stem.isdigit() else file.path.stem
            if split := _SPLIT_NAMES.get(stem.lower().partition("-")[0]):
                yield split, file


def _listed(files: list[File]) -> Iterator[Example]:
    images = defaultdict(list)
    for file in files:
        images[file.path.name].append(file)
    for split, table in _tables(files, ".csv"):
        for line, name, label in read_listing(table):
            found = images.get(PureWindowsPath(name).name)
            if not found:
                raise FewsightError(
                    f"Line {line} of {table.path} names {name!r}, which is not among the images. "
                    "Give the folder that holds all the archives or images."
                )
            yield from (Example(split, label, file) for file in found)


def read_listing(table: File) -> Iterator[tuple[int, str, str]]:
    """Return the line number, file name and label of each row of a split's CSV file."""
    # A wrong byte can only make a name that matches no image, which is reported.
    text = table.read().decode("utf-8-sig", errors="replace")
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            cells = [(rows.line_num, [cell.strip() for cell in row]) for row in rows]
        except csv.Error as error:
            raise FewsightError(f"{table.path} is not a CSV file ({error}).") from error
        for start, (_, row) in enumerate(cells):
            header = [cell.lower() for cell in row]
            if "filename" in header and "label" in header:
                columns = header.index("filename"), header.index("label")
                return _pick(table, cells[start + 1 :], *columns)
    raise FewsightError(f"{table.path} must be UTF-8 text with the columns filename and label.")


def _pick(
    table: File, rows: list[tuple[int, list[str]]], name: int, label: int
) -> Iterator[tuple[int, str, str]]:
    for line, row in rows:
        if not any(row):
            continue
        if len(row) <= max(name, label) or not row[name] or not row[label]:
            raise FewsightError(f"Line {line} of {table.path} lacks a filename or a label.")
        yield line, row[name], row[label]


def _parquet_rows(files: list[File], spool: Spool) -> Iterator[Example]:
    for split, table in _tables(files, ".parquet"):
        for number, (content, label) in enumerate(_read_parquet(table)):
            path = PurePosixPath(f"{table.path} row {number + 1:07}")
            # Numbered labels may start again from zero in each split.
            name = f"{split} {label:03}" if isinstance(label, int) else str(label)
            yield Example(split, name, spool.keep(path, content))


def _read_parquet(table: File) -> Iterator[tuple[bytes, object]]:
    try:
        parquet = pyarrow.parquet.ParquetFile(io.BytesIO(table.read()))
        if not {"image", "label"} <= set(parquet.schema_arrow.names):
            raise FewsightError(f"{table.path} needs the columns image and label.")
        for batch in parquet.iter_batches(batch_size=256, columns=["image", "label"]):
            for row in batch.to_pylist():
                image = row["image"]
                content = image.get("bytes") if isinstance(image, dict) else image
                if not isinstance(content, bytes) or row["label"] is None:
                    raise FewsightError(f"A row of {table.path} lacks its image or its label.")
                yield content, row["label"]
    except pyarrow.ArrowException as error:
        raise FewsightError(f"{table.path} is not a Parquet file ({error}).") from error
