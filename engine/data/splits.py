"""The stored form of a data set: an array for each split, and an index that names them."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from filelock import FileLock
from pydantic import BaseModel

from engine.data.catalogue import SPLITS, data_set
from engine.errors import FewsightError
from engine.files import write_atomically
from engine.paths import home


@dataclass(frozen=True, eq=False)
class Split:
    """Holds the images of one split, with equally many examples of each class."""

    images: np.ndarray  # uint8 [classes, examples, height, width, channels], read-only
    groups: np.ndarray  # [classes]: the index of each class's alphabet; zero where there is none
    names: tuple[str, ...]  # "alphabet/character", or the class alone
    fingerprint: str  # of the pixels, in their order


class _StoredSplit(BaseModel):
    fingerprint: str
    names: list[str]


class _Index(BaseModel):
    version: Literal[1] = 1
    splits: dict[str, _StoredSplit]


def fingerprint(images: np.ndarray) -> str:
    """Return a short hash of the pixels, in their order."""
    return hashlib.sha256(np.ascontiguousarray(images).data).hexdigest()[:16]


def folder(name: str) -> Path:
    """Return the folder in which the data set is stored, refusing an unknown name."""
    data_set(name)
    return home() / "data" / name


def available(name: str) -> bool:
    """Tell whether every split of the data set can be opened."""
    data_set(name)
    try:
        return all(open_split(name, split) for split in SPLITS)
    except FewsightError:
        return False


def open_split(name: str, split: str) -> Split:
    """Map one split of an imported data set into memory, without reading it."""
    wanted = data_set(name)
    if split not in SPLITS:
        raise FewsightError(f"There is no split {split!r}. Choose from {', '.join(SPLITS)}.")
    index = folder(name) / "index.json"
    if not index.exists():
        raise FewsightError(f"{wanted.title} is not on this machine. Run: {wanted.command}")
    try:
        names, groups, fingerprint = _classes(index.read_bytes(), split)
        images = np.load(_array_path(name, split, fingerprint), mmap_mode="r")
    except (OSError, ValueError, KeyError, EOFError) as error:
        raise FewsightError(
            f"The copy of {wanted.title} in {index.parent} is damaged, or from another version "
            f"of Fewsight. Run: {wanted.command}"
        ) from error
    return Split(images, groups.copy(), names, fingerprint)


@lru_cache(maxsize=16)  # a page opens its split several times in each run
def _classes(index: bytes, split: str) -> tuple[tuple[str, ...], np.ndarray, str]:
    """Read a split's class names, their alphabets' numbers and its fingerprint from an index."""
    stored = _Index.model_validate_json(index).splits[split]
    alphabets = [label.rpartition("/")[0] for label in stored.names]
    return tuple(stored.names), np.unique(alphabets, return_inverse=True)[1], stored.fingerprint


def write_splits(
    name: str, names: dict[str, list[str]], images: dict[str, Iterable[np.ndarray]]
) -> None:
    """Store each split's images, which come class by class in the order of its `names`.

    Arrays are named by their fingerprint and the index is replaced last, so a reader sees the
    old copy or the new one, and a failed import leaves the old one as it was.
    """
    target = folder(name)
    target.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        drafts = {split: target / f"{split}.draft" for split in SPLITS}
        try:
            index = _Index(
                splits={
                    split: _write_array(name, draft, names[split], images[split])
                    for split, draft in drafts.items()
                }
            )
            arrays = {s: _array_path(name, s, index.splits[s].fingerprint) for s in SPLITS}
            for split, draft in drafts.items():
                # Windows cannot replace a file that is mapped, and an intact one need not be.
                if not _intact(arrays[split], index.splits[split].fingerprint):
                    draft.replace(arrays[split])
            write_atomically(target / "index.json", index.model_dump_json().encode())
            for superseded in set(target.glob("*.npy")) - set(arrays.values()):
                with suppress(PermissionError):  # mapped on Windows; the next import deletes it
                    superseded.unlink()
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)


def _intact(path: Path, digest: str) -> bool:
    try:
        return fingerprint(np.load(path, mmap_mode="r")) == digest
    except (OSError, ValueError, EOFError):
        return False


def _write_array(
    name: str, path: Path, names: list[str], images: Iterable[np.ndarray]
) -> _StoredSplit:
    wanted = data_set(name)
    shape = (len(names), wanted.examples, *wanted.shape)
    # Plain writes, because a full disk kills a process that writes through a memory map.
    with path.open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(image.tobytes() for image in images)
    return _StoredSplit(fingerprint=fingerprint(np.load(path, mmap_mode="r")), names=names)


def _array_path(name: str, split: str, digest: str) -> Path:
    return folder(name) / f"{split}-{digest}.npy"
