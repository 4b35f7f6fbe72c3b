"""A queue of long-running jobs, each in a process of its own.

A job is a folder, so it outlives the page and the server that started it. Its process holds a lock
for as long as it lives, which tells a running job from a crashed one on every system.
"""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import field_validator

from engine.errors import FewsightError
from engine.files import discard_partials, locked, write_atomically, writing
from engine.paths import SHIPPED, home
from engine.versioned import Versioned

MOST_ACTIVE = 5  # in each lane, where one runs and the others wait
REQUEST, STATUS, ALIVE, STOP, LOG = "request.json", "status.json", "alive.lock", "stop", "log.txt"
VANISHED = "Its process ended abruptly: it was killed, or memory or the disk ran out."
# A stored job names its function by import path. This maps release 0.1.0's paths to current ones.
MOVED_WORK = {
    "engine.training.watched:train_watched": "engine.training.monitor:train_monitored",
    "engine.evaluation.rerun:work": "engine.leaderboard.rerun:work",
}

Lane = Literal["models", "fits"]
State = Literal["queued", "running", "stopped", "failed", "finished"]
# Called as work(folder, progress, **arguments). It may keep files in the job's folder, and should
# call progress(done, total) often, which raises `Stopped` when it is time to save and leave.
Work = Callable[..., None]


class Request(Versioned):
    """Names the function that a job calls, and its arguments."""

    work: str  # module:function
    arguments: dict[str, Any]
    created: float
    # A fit takes a minute, so it has a lane of its own, and does not wait for an hour's training.
    lane: Lane = "models"

    @field_validator("work")
    @classmethod
    def _followed(cls, work: str) -> str:
        return MOVED_WORK.get(work, work)


class Status(Versioned):
    """Holds a job's state and progress."""

    state: State = "queued"
    queued: float  # when it last joined the queue
    done: int = 0
    total: int = 0
    activity: str = ""
    seconds_left: float | None = None
    reason: str = ""  # why it failed


@dataclass(frozen=True)
class Job:
    """Holds a job's request and status as they were when it was listed."""

    folder: Path
    request: Request
    status: Status
    stopping: bool = False

    @property
    def id(self) -> str:
        """The name of the job's folder, which identifies it."""
        return self.folder.name

    @property
    def active(self) -> bool:
        """Whether the job is queued or running."""
        return self.status.state in ("queued", "running")


def listed(work: Work | None = None) -> list[Job]:
    """List all jobs, or only those that run `work`, newest first."""
    if not _root().exists():
        return []
    with _queue():
        return [job for job in _read_all() if work is None or job.request.work == _address(work)]


def ahead_of(id: str) -> int:
    """Count the jobs in this one's lane that must end before its turn."""
    every = listed()
    lanes = [job.request.lane for job in every if job.id == id]
    active = [job for job in every if job.active and job.request.lane in lanes]
    active.sort(key=lambda job: (job.status.state != "running", job.status.queued, job.id))
    return next((place for place, job in enumerate(active) if job.id == id), 0)


def submit(work: Work, lane: Lane = "models", /, **arguments: Any) -> str:
    """Queue a module's top-level function with JSON arguments, and return the job's id."""
    request = Request(work=_address(work), arguments=arguments, created=time.time(), lane=lane)
    folder = _root() / secrets.token_hex(4)
    with _queue():
        _check_room(lane)
        write_atomically(folder / REQUEST, request.encoded())
        _launch(folder, Status(queued=time.time()))
    return folder.name


def stop(id: str) -> None:
    """Ask a job to save and end. It has done so when it is no longer listed as active."""
    with _queue():
        job = _find(id)
        if job.active:
            with writing(job.folder):
                (job.folder / STOP).touch()


def resume(id: str) -> None:
    """Put a stopped or failed job at the back of the queue."""
    with _queue():
        job = _find(id)
        if job.status.state in ("stopped", "failed"):
            _check_room(job.request.lane)
            fresh = Status(queued=time.time(), done=job.status.done, total=job.status.total)
            _launch(job.folder, fresh)


def delete(id: str, also: Callable[[], None] = lambda: None) -> None:
    """Delete a job that has ended.

    `also` deletes the job's outputs. It runs under the queue's lock, so the job cannot be resumed
    meanwhile.
    """
    with _queue():
        job = _find(id)
        if job.active:
            raise FewsightError("This job has not ended. Stop it first.")
        also()
        _remove(job.folder)


def discard(job: Job) -> None:
    """Delete a job, whether or not it has ended. Its process notices, and leaves."""
    with _queue():
        _remove(job.folder)


def _remove(folder: Path) -> None:
    with writing(folder):
        (folder / REQUEST).unlink(missing_ok=True)
    # On Windows, a process that is just leaving still has its log open.
    shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    return home().resolve() / "jobs"


def _queue() -> AbstractContextManager[None]:
    """Return the queue's lock, which readers must hold as well as writers.

    Reading a job tests whether it is alive by briefly taking the job's own lock. A second reader at
    that moment would mistake the first for the job's process.
    """
    return locked(_root() / "queue.lock")


def _address(work: Work) -> str:
    return f"{work.__module__}:{work.__name__}"


def _read_all() -> list[Job]:
    jobs = []
    for request in _root().glob(f"*/{REQUEST}"):
        with suppress(FewsightError):  # one damaged job must not hide the others
            jobs.append(_read(request.parent))
    return sorted(jobs, key=lambda job: job.request.created, reverse=True)


def _read(folder: Path) -> Job:
    # Test the lock before reading the status, or a job that ends in between would look crashed.
    alive = _alive(folder)
    job = Job(folder, Request.read(folder / REQUEST), Status.read(folder / STATUS))
    if not job.active:
        return job
    if alive:
        return Job(folder, job.request, job.status, stopping=(folder / STOP).exists())
    return Job(folder, job.request, job.status.changed(state="failed", reason=VANISHED))


def _alive(folder: Path) -> bool:
    try:
        with FileLock(folder / ALIVE, timeout=0):
            return False
    except Timeout:
        return True


def _find(id: str) -> Job:
    if not re.fullmatch("[0-9a-f]{8}", id) or not (_root() / id / REQUEST).exists():
        raise FewsightError("There is no such job. It may have been deleted.")
    return _read(_root() / id)


def _check_room(lane: Lane) -> None:
    if sum(job.active and job.request.lane == lane for job in _read_all()) >= MOST_ACTIVE:
        raise FewsightError(
            f"The queue is full: it holds {MOST_ACTIVE} jobs. Stop one, or wait for one to finish."
        )


def _launch(folder: Path, status: Status) -> None:
    # Taking the lock waits out an earlier process that is just leaving.
    with locked(folder / ALIVE), writing(folder):
        discard_partials(folder, "*")
        (folder / STOP).unlink(missing_ok=True)
        write_atomically(folder / STATUS, status.encoded())
    # Its own process group shields the worker from the Ctrl+C that ends the server. It gets no new
    # session, because Linux shares the processor evenly between sessions, whatever their priority.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    settings = {
        "FEWSIGHT_HOME": str(_root().parent),
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
    }
    with writing(folder), (folder / LOG).open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "engine.training.worker", folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=SHIPPED.parent,
            env=os.environ | settings,
            process_group=0,
            creationflags=flags,
        )
    assert process.stdout
    with process.stdout:
        process.stdout.read(1)  # it holds its lock by now, or has died
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
