"""A visitor's uploads, and the results of the jobs that they have run on them."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from dashboard.workspace.store import Workspace, jobs_in
from engine.errors import FewsightError
from engine.training import jobs

Value = TypeVar("Value")
Id = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]  # of an upload or a result

RESULTS = "results"
MOST_RESULTS = 20  # the latest are kept
USUAL_BYTES = 2_000_000  # of a result


def add_upload(workspace: Workspace, content: bytes, kind: str) -> str:
    """Keep a file among the uploads of this kind, and return its id."""
    id = hashlib.sha256(content).hexdigest()[:16]
    workspace.write(f"{kind}/{id}", content)
    return id


def upload(workspace: Workspace, id: str, kind: str) -> Path:
    """Return the path of an upload."""
    if not (path := workspace.folder / kind / id).exists():
        raise FewsightError("That upload is no longer kept. Please bring it again.")
    return path


@dataclass(frozen=True)
class Result:
    """Is the handle of one job's result, which may not have been made yet."""

    workspace: Workspace
    id: str

    @classmethod
    def of(cls, workspace: Workspace, question: Any) -> "Result":
        """Find the result that answers a question, which can be any JSON value."""
        text = json.dumps(question, sort_keys=True)
        return cls(workspace, hashlib.sha256(text.encode()).hexdigest()[:16])

    @property
    def path(self) -> Path:
        """Where the result is, or will be."""
        return self.workspace.folder / RESULTS / self.id

    @property
    def job(self) -> jobs.Job | None:
        """The job that is making it, or that last tried to."""
        own = jobs_in(self.workspace.folder)
        return next((job for job in own if job.request.arguments["out"] == str(self.path)), None)

    def start(self, work: jobs.Work, **arguments: Any) -> None:
        """Queue a job that writes the result to its argument `out`, and clear old ones away."""
        for job in jobs_in(self.workspace.folder):
            if not job.active:
                jobs.discard(job)
        kept = sorted(self.path.parent.glob("[!.]*"), key=os.path.getmtime, reverse=True)
        self.workspace.prune(RESULTS, [path.name for path in kept[: MOST_RESULTS - 1]])
        if self.job is None:
            out = self.workspace.room_for(f"{RESULTS}/{self.id}", USUAL_BYTES)
            jobs.submit(work, "fits", out=str(out), **arguments)

    def read(self, reader: Callable[[Path], Value]) -> Value | None:
        """Return the result as `reader` reads it, or None if there is none yet."""
        try:
            written = self.path.stat().st_mtime_ns
        except FileNotFoundError:
            return None
        return cached(reader, self.path, written)


@lru_cache(maxsize=32)
def cached(reader: Callable[..., Any], path: Path, version: object) -> Any:
    """Read a visitor's file, unless that version of it was read lately."""
    return reader(path)
