"""The process of one job: it waits for its turn, does the work and records how that ended."""

import os
import sys
import threading
import time
import traceback
from collections import deque
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

from engine.allocator import keep_freed_memory
from engine.errors import FewsightError, Stopped
from engine.files import locked, write_atomically
from engine.plugins.loading import explained
from engine.training.jobs import ALIVE, REQUEST, STATUS, STOP, Request, Status, ahead_of

POLL_SECONDS = 0.25
GRACE_SECONDS = 3.0  # how long work that is asked to stop has to reach its next `progress` call
NICENESS = 10  # a tenth of a core beside a busy program, and less than any viewer gets


class Worker:
    """Runs the job in one folder, and keeps its status file up to date."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.status = Status.read(folder / STATUS)
        self.recording = threading.RLock()
        self.recent: deque[tuple[float, int]] = deque(maxlen=60)  # when, and how much was done

    def run(self) -> NoReturn:
        """Wait for the job's turn, do its work, record the outcome and exit the process."""
        keep_freed_memory()
        threading.Thread(target=self._enforce_stop, daemon=True).start()
        try:
            while ahead_of(self.folder.name):
                self._obey_stop()
                time.sleep(POLL_SECONDS)
            self._record(state="running")
            request = Request.read(self.folder / REQUEST)
            resolve_name(request.work)(self.folder, self.progress, **request.arguments)
        except Stopped:
            self._end(state="stopped")
        except FewsightError as error:
            self._end(state="failed", reason=str(error))
        except Exception as error:
            traceback.print_exc()
            if blamed := explained(error):
                self._end(state="failed", reason=str(blamed))
            summary = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            self._end(state="failed", reason=f"It met an unexpected error ({summary}).")
        self._end(state="finished", done=self.status.total)

    def progress(self, done: int, total: int, activity: str = "") -> None:
        """Record progress and the estimated time left. Raise `Stopped` if asked to stop."""
        now = time.monotonic()
        self.recent.append((now, done))
        then, before = self.recent[0]
        left = (total - done) * (now - then) / (done - before) if done > before else None
        self._record(done=done, total=total, activity=activity, seconds_left=left)
        self._obey_stop()

    def _asked_to_stop(self) -> bool:
        return (self.folder / STOP).exists() or not (self.folder / REQUEST).exists()

    def _obey_stop(self) -> None:
        if self._asked_to_stop():
            raise Stopped

    def _enforce_stop(self) -> None:
        """End the process if the work does not obey a stop request within the grace period.

        The work may be inside one long call, such as a compilation. Its files are written
        atomically, so ending it there is safe.
        """
        while not self._asked_to_stop():
            time.sleep(POLL_SECONDS)
        time.sleep(GRACE_SECONDS)
        self._end(state="stopped")

    def _record(self, **changes: Any) -> None:
        with self.recording:
            self.status = self.status.changed(**changes)
            if (self.folder / REQUEST).exists():  # writing would recreate a deleted folder
                write_atomically(self.folder / STATUS, self.status.encoded())

    def _end(self, **changes: Any) -> NoReturn:
        with self.recording:
            try:
                self._record(seconds_left=None, **changes)
            finally:
                os._exit(0)  # works from either thread, and skips PyTorch's slow shutdown


def main(folder: Path) -> None:
    """Run the job in `folder` at low priority, holding the lock that shows it is alive."""
    with locked(folder / ALIVE):
        os.write(sys.stdout.fileno(), b"\n")  # the launcher waits for this
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        if sys.platform != "win32":  # there, the launcher has set the priority
            os.nice(NICENESS)
        Worker(folder).run()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
