"""The folder in which one browser's work is kept, with its quota and expiry on a shared server."""

import hashlib
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Self, TypeVar
from weakref import WeakValueDictionary

from engine.errors import FewsightError
from engine.files import write_atomically, writing
from engine.paths import home
from engine.training import jobs
from engine.versioned import NewerFormat, Versioned

Record = TypeVar("Record", bound=Versioned)

# On a shared server. On the owner's machine, nothing is limited and nothing expires.
QUOTA_BYTES = 250_000_000  # for each visitor, so that the largest upload fits
TOTAL_BYTES = 5_000_000_000  # for all of them, since anyone can come back as a new visitor
EXPIRY_DAYS = 30  # after the last visit
LAST_VISIT = "last-visit"  # a workspace that has this file expires
RECOUNT_SECONDS = 60

_by_folder: WeakValueDictionary[Path, "Workspace"] = WeakValueDictionary()
_by_key: WeakValueDictionary[str, "Workspace"] = WeakValueDictionary()
_opening = threading.Lock()


class Workspace:
    """Keeps one visitor's records and files. All the tabs of their browser share one instance."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.limited = False
        self.key = secrets.token_urlsafe()  # lets a page's requests find it without a session
        self.epoch = 0  # how often it has been forgotten
        self.problem = ""  # why some records are held in memory only
        self._unsaved: dict[str, Versioned] = {}
        self._unreadable: set[str] = set()
        self._lock = threading.RLock()

    @classmethod
    def of(cls, secret: str, *, limited: bool) -> Self:
        """Open the workspace of the browser that knows `secret`, and note that it has visited."""
        folder = _root() / hashlib.sha256(secret.encode()).hexdigest()[:32]
        with _opening:
            workspace = _by_folder.setdefault(folder, cls(folder))
            _by_key[workspace.key] = workspace
        workspace.limited = limited
        if folder.exists():
            with suppress(OSError):
                workspace._note_visit()
        assert isinstance(workspace, cls)
        return workspace

    def load(self, name: str, kind: type[Record]) -> Record | None:
        """Read a record. A damaged one is set aside, and one from a later release left alone."""
        if isinstance(unsaved := self._unsaved.get(name), kind):
            return unsaved
        path = self.folder / name
        try:
            return kind.read(path) if path.exists() else None
        except FewsightError as error:
            self.problem = f"Some of your earlier work could not be opened. {error}"
            if isinstance(error, NewerFormat):
                self._unreadable.add(name)
            else:
                with suppress(OSError):
                    path.replace(path.with_name(f"{path.name}.damaged"))
            return None

    def save(self, name: str, record: Versioned) -> None:
        """Write a record. If that fails, it is held in memory, and `problem` says why."""
        self._unsaved[name] = record
        try:
            if name not in self._unreadable:
                # Not `encoded`, whose indentation would double the size of a chart.
                self.write(name, record.model_dump_json().encode())
                self._unsaved.pop(name, None)
        except FewsightError as error:
            self.problem = f"Your latest work will not outlast this visit. {error}"

    def update(self, name: str, kind: type[Record], change: Callable[[Record], Record]) -> None:
        """Change a record, or an empty one, with no other tab in between."""
        with self._lock:
            old = self.load(name, kind) or kind()
            if (new := change(old)) != old:
                self.save(name, new)

    def write(self, name: str, content: bytes) -> None:
        """Write a file, or raise an error if there is no room for it."""
        write_atomically(self.room_for(name, len(content)), content)

    def room_for(self, name: str, size: int) -> Path:
        """Make the folder for a file of about this size, and return the file's path."""
        path = self.folder / name
        if self.limited and (growth := size - _size(path)) > 0:
            if self.size() + growth > QUOTA_BYTES:
                raise FewsightError(
                    f"This server keeps {QUOTA_BYTES // 10**6} MB for each visitor, and yours is "
                    "used up. Delete an upload on Your data to make room."
                )
            if _total(_root(), time.monotonic() // RECOUNT_SECONDS) + growth > TOTAL_BYTES:
                raise FewsightError("This server has no more room for its visitors' work.")
        with writing(path):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            self._note_visit()
        return path

    def remove(self, name: str) -> None:
        """Delete a record or a file."""
        self._unsaved.pop(name, None)
        with writing(self.folder / name):
            (self.folder / name).unlink(missing_ok=True)

    def size(self) -> int:
        """Return the number of bytes that it holds on disk."""
        return _size(self.folder)

    def forget(self) -> None:
        """Delete everything, and end the visitor's jobs."""
        with self._lock:
            self._unsaved.clear()
            self._unreadable.clear()
            self.problem, self.epoch = "", self.epoch + 1
            _delete(self.folder)
        if self.folder.exists():
            raise FewsightError("Some of your work could not be deleted. Try again.")

    def _note_visit(self) -> None:
        if self.limited:
            (self.folder / LAST_VISIT).touch()
        else:
            (self.folder / LAST_VISIT).unlink(missing_ok=True)


def with_key(key: str) -> Workspace | None:
    """Find the workspace of a page that is open."""
    return _by_key.get(key)


def jobs_in(folder: Path) -> list[jobs.Job]:
    """List the jobs whose result goes to this path or below it, newest first."""
    outs = ((job, Path(job.request.arguments.get("out", ""))) for job in jobs.listed())
    return [job for job, out in outs if out.is_relative_to(folder)]


def delete_expired() -> None:
    """Delete the workspaces whose visitors have not been to this shared server for too long."""
    for visit in _root().glob(f"*/{LAST_VISIT}"):
        with suppress(OSError, FewsightError):
            if visit.stat().st_mtime < time.time() - EXPIRY_DAYS * 86_400:
                _delete(visit.parent)


def _root() -> Path:
    return home().resolve() / "visitors"


def _delete(folder: Path) -> None:
    for job in jobs_in(folder):
        jobs.discard(job)
    shutil.rmtree(folder, ignore_errors=True)


def _size(path: Path) -> int:
    total = 0
    for file in [path, *path.rglob("*")]:
        with suppress(OSError):  # another tab may delete it meanwhile
            total += file.stat().st_size * file.is_file()
    return total


@lru_cache(maxsize=1)
def _total(root: Path, period: float) -> int:
    return _size(root)
