"""Copies of deleted files, kept for a week so that a deletion can be undone."""

import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from engine.errors import FewsightError
from engine.files import writing
from engine.paths import home

DAYS = 7


def keep(id: str, paths: Iterable[Path]) -> None:
    """Copy those of these files and folders of the user's home that exist."""
    empty()
    for path in filter(Path.exists, paths):
        copy = _root() / id / path.parent.resolve().relative_to(home().resolve()) / path.name
        with writing(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                locks = shutil.ignore_patterns("*.lock")
                shutil.copytree(path, copy, ignore=locks, dirs_exist_ok=True)
            else:
                shutil.copy2(path, copy)


def held() -> dict[str, Path]:
    """Return, newest first and by id, the folders of what is kept. Each is laid out like home."""
    return {f.name: f for f in sorted(_root().glob("*"), key=os.path.getmtime, reverse=True)}


def restore(id: str) -> None:
    """Put back what was kept under `id`. A file that has since been made anew stays as it is."""
    if (folder := held().get(id)) is None:
        raise FewsightError(f"That can no longer be brought back: it is kept for {DAYS} days.")
    for copy in [path for path in folder.rglob("*") if path.is_file()]:
        if not (place := home() / copy.relative_to(folder)).exists():
            with writing(place):
                place.parent.mkdir(parents=True, exist_ok=True)
                copy.rename(place)
    shutil.rmtree(folder, ignore_errors=True)


def empty() -> None:
    """Delete for good what has been kept long enough."""
    for folder in _root().glob("*"):
        if folder.stat().st_mtime < time.time() - DAYS * 86_400:
            shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    return home() / "trash"
