"""Spare processes that run the models when several viewers ask at once.

One Python process uses one core, which a room of viewers outgrows. A lone viewer is answered in
the server itself; the workers start on request or when two calls first overlap, and end with the
server. They then take every call, since one that ran in the server would hold up everybody's page.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from engine.allocator import keep_freed_memory
from engine.errors import FewsightError

Result = TypeVar("Result")

# One for each core, since more would only share the cores and take memory.
# Costly calls have another.
WORKERS = min(max(os.cpu_count() or 0, 2), 4)
NICENESS = 3  # after the server, through which every answer has to pass
COSTLY_NICENESS = 8  # after the other viewers, and before a training job
# A worker imports these before it is given a call, so that no viewer waits for that.
PRELOADED = tuple(f"dashboard.views.{page}.page" for page in ("curves", "classify", "control"))
# Workers forked from one clean process share its copy of PyTorch. That is only safe on Linux.
PROCESSES: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")

# Called when the turn of its thread's costly call has come. It may raise, to drop the call.
before_costly: ContextVar[Callable[[], None] | None] = ContextVar("before_costly", default=None)


class _Worker:
    def __init__(self, preloaded: tuple[str, ...], niceness: int = NICENESS) -> None:
        PROCESSES.set_forkserver_preload(list(preloaded))
        self.pipe, theirs = PROCESSES.Pipe()
        with theirs:
            PROCESSES.Process(target=_work, args=(theirs, preloaded, niceness), daemon=True).start()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        try:
            self.pipe.send((function, arguments))
            result, error = self.pipe.recv()
        except (EOFError, OSError):
            self.pipe.close()
            raise FewsightError(
                "The process that was computing this ended abruptly; the server may be short of "
                "memory. Try again."
            ) from None
        if error:
            raise error
        return result


class Workers:
    """Runs calls in the server while they come one at a time, and in workers once they do not."""

    def __init__(self, count: int, preloaded: tuple[str, ...] = ()) -> None:
        self._missing, self._preloaded = count, preloaded
        self._ready = 0  # workers, idle or not
        self._idle: list[_Worker] = []
        self._here = 0  # calls that are running in the server itself
        self._waiting: deque[object] = deque()  # a ticket for each call, the next one first
        self._change = threading.Condition()
        self._costly_turn = threading.Lock()
        self._for_costly: _Worker | None = None

    def run(self, function: Callable[..., Result], *arguments: Any, costly: bool = False) -> Result:
        """Call a module's top-level function, which must depend on its arguments alone.

        Costly calls wait for each other, and once there are workers, they give way to the rest.
        """
        if not costly:
            return self._run(function, arguments)
        with self._costly_turn:
            if check := before_costly.get():
                check()
            if not self._ready:
                return self._run(function, arguments)
            if not self._for_costly or self._for_costly.pipe.closed:
                self._for_costly = _Worker(self._preloaded, COSTLY_NICENESS)
            return self._for_costly.call(function, *arguments)

    def start(self) -> None:
        """Start the workers that are missing, without waiting for them."""
        with self._change:
            for _ in range(self._missing):
                threading.Thread(target=self._start, daemon=True).start()
            self._missing = 0

    def _run(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        worker = self._take()
        try:
            return worker.call(function, *arguments) if worker else function(*arguments)
        finally:
            self._give_back(worker)

    def _take(self) -> _Worker | None:
        """Return an idle worker, or None for the server itself."""
        with self._change:
            if self._here or self._ready:
                self.start()
                self._wait()
                if self._idle:
                    return self._idle.pop()
            self._here += 1
            return None

    def _wait(self) -> None:
        """Wait for a turn: still more calls at once would only make each of them slower."""
        ticket, waiting = object(), self._waiting
        waiting.append(ticket)
        self._change.wait_for(lambda: not self._ready or (self._idle and waiting[0] is ticket))
        waiting.remove(ticket)
        self._change.notify_all()

    def _give_back(self, worker: _Worker | None) -> None:
        with self._change:
            if worker is None:
                self._here -= 1
            elif worker.pipe.closed:
                self._ready, self._missing = self._ready - 1, self._missing + 1
            else:
                self._idle.append(worker)
            self._change.notify_all()

    def _start(self) -> None:
        worker = _Worker(self._preloaded)
        worker.call(os.getpid)  # answered once its imports are done
        with self._change:
            self._ready += 1
            self._give_back(worker)


def _work(server: Connection, preloaded: tuple[str, ...], niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    keep_freed_memory()
    for module in preloaded:
        import_module(module)
    gc.freeze()  # scanning the libraries' objects is slow, and would copy the pages that they share
    if sys.platform != "win32":
        os.nice(niceness)
    with suppress(EOFError, ConnectionError):  # the server has gone
        while True:
            server.send(_outcome(server.recv_bytes()))


def _outcome(request: bytes) -> tuple[Any, Exception | None]:
    try:
        function, arguments = pickle.loads(request)  # this loads models, so it too can fail
        return function(*arguments), None
    except FewsightError as error:
        return None, error
    except Exception:
        return None, RuntimeError(f"In a worker:\n{traceback.format_exc()}")


_workers = Workers(WORKERS, PRELOADED)
run, start = _workers.run, _workers.start
