"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import secrets
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from engine.errors import FewsightError

PAUSES = (0.01, 0.05, 0.2, 1.0)
# What reading a zip archive raises if it is damaged, encrypted or packed in an unknown way.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` from writing `path` into an error that a user can read."""
    try:
        yield
    except OSError as error:
        raise FewsightError(f"Could not write {path}: {error.strerror}.") from error


@contextmanager
def locked(lock: Path) -> Iterator[None]:
    """Hold a file lock against other threads and processes, waiting until it is free.

    The operating system releases the lock if its holder dies.
    """
    guard = FileLock(lock)
    with writing(lock.parent):
        lock.parent.mkdir(parents=True, exist_ok=True)
        guard.acquire()
    try:
        yield
    finally:
        guard.release()


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that readers see the whole old one or the whole new one, even in a crash."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    # Windows refuses for as long as a reader has the old file open.
    for pause in PAUSES:
        try:
            partial.replace(path)
            return
        except PermissionError:
            time.sleep(pause)
    partial.replace(path)


def stamps(paths: Iterable[Path]) -> tuple[tuple[Path, int, int], ...]:
    """Return a value that changes whenever one of these files comes, goes or is written again."""
    found = []
    for path in paths:
        with suppress(OSError):  # it is not there
            status = path.stat()
            found.append((path, status.st_ino, status.st_mtime_ns))
    return tuple(found)


def discard_partials(folder: Path, pattern: str) -> None:
    """Delete the temporary files left by killed writers of files that match `pattern`.

    The caller must hold the writers' lock.
    """
    for partial in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}.partial"):
        partial.unlink()
