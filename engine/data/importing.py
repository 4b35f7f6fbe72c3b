"""Checks that a user's files are the whole benchmark, then decodes them once."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, count
from pathlib import Path

import numpy as np

from engine.data import layouts
from engine.data.catalogue import SPLITS, DataSet, data_set
from engine.data.files import File, Spool, walk
from engine.data.images import prepare_one
from engine.data.splits import folder, write_splits
from engine.errors import FewsightError
from engine.progress import Progress, silent

Classes = dict[str, dict[str, File]]  # label -> file name -> file

_LAYOUTS = {"omniglot": layouts.omniglot, "mini-imagenet": layouts.mini_imagenet}


def import_data(name: str, *sources: Path, progress: Progress = silent) -> None:
    """Import the data set `name` from folders, archives or Parquet files."""
    wanted = data_set(name)
    try:
        folder(name).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder(name).parent) as scratch:
            progress(0, 1, "Reading the files")
            spool = Spool(scratch)
            files = [file for source in sources for file in walk(source, spool)]
            splits = _gather(_LAYOUTS[name](files, spool))
            _check(splits, wanted)
            _decode(name, splits, progress)
    except OSError as error:
        raise FewsightError(f"Cannot import {wanted.title}: {error}.") from error


def _gather(examples: list[layouts.Example]) -> dict[str, Classes]:
    """Group examples by split, label and file name, keeping one of any identical copies.

    Copies are common, as an archive often lies beside its own unpacked files.
    """
    splits: dict[str, Classes] = {split: defaultdict(dict) for split in SPLITS}
    for split, label, file in examples:
        first = splits[split][label].setdefault(file.path.name, file)
        if first is not file and first.read() != file.read():
            raise FewsightError(f"{first.path} and {file.path} differ. Give only one copy.")
    return splits


def _check(splits: dict[str, Classes], wanted: DataSet) -> None:
    for one, other in combinations(SPLITS, 2):
        if shared := sorted(splits[one].keys() & splits[other].keys()):
            raise FewsightError(
                f"The class {shared[0]!r} is in both the {one} and the {other} split. "
                "A few-shot benchmark tests on classes that it never trains on."
            )
    found = {split: len(classes) for split, classes in splits.items()}
    if found != wanted.classes:
        raise FewsightError(
            f"The few-shot split of {wanted.title} has {_counts(wanted.classes)} classes, but "
            f"these files have {_counts(found)}. Give all of its archives or folders together."
        )
    for classes in splits.values():
        for label, files in classes.items():
            if len(files) != wanted.examples:
                raise FewsightError(
                    f"Each class of {wanted.title} has {wanted.examples} images, but {label!r} "
                    f"has {len(files)}."
                )


def _counts(classes: dict[str, int]) -> str:
    return "{train} training, {validation} validation and {test} test".format(**classes)


def _decode(name: str, splits: dict[str, Classes], progress: Progress) -> None:
    wanted = data_set(name)
    done, total = count(1), sum(wanted.classes.values())

    def images(classes: Classes) -> Iterator[np.ndarray]:
        for _, files in sorted(classes.items()):
            for _, file in sorted(files.items()):
                yield prepare_one(io.BytesIO(file.read()), wanted, str(file.path))
            progress(next(done), total, "Decoding the images")

    write_splits(
        name,
        names={split: sorted(classes) for split, classes in splits.items()},
        images={split: images(classes) for split, classes in splits.items()},
    )
