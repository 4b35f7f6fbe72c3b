"""A server, a training job, and the stay of one viewer."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

import psutil
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.typing import Origin

from benchmarks import driver
from benchmarks.room.client import Answer, Client, Failure
from benchmarks.room.habits import PLACES, Viewer
from engine.training import jobs, training_jobs
from engine.training.quick import quick_recipe

SHARED = {"STREAMLIT_SERVER_ALLOWED_HOSTS": "127.0.0.1"}  # as behind a proxy
ENDLESS = 1_000_000  # iterations: a job that ended would add a model, and so change the pages


@dataclass
class Visit:
    answers: list[tuple[str, Answer]] = field(default_factory=list)  # each with its change's name
    changes: int = 0
    error: str | None = None  # what ended it early

    def note(self, name: str, client: Client) -> None:
        self.answers += [(name, answer) for answer in client.answers]
        self.changes += 1
        client.answers.clear()


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    def megabytes(self) -> float:
        """All that the server holds, plus each worker's share of what it holds (Linux only)."""
        workers = (each.memory_full_info().pss for each in self._family()[1:])
        return (self.process.memory_info().rss + sum(workers)) / 1e6

    def processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._family())

    def _family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


@contextmanager
def started() -> Iterator[Server]:
    """A shared server, with each page opened once, as a presenter would have."""
    port = driver.free_port()
    with driver.listening([*driver.FEWSIGHT, str(port)], port, SHARED) as process:
        server = Server(port, psutil.Process(process.pid))
        with staying(server.port, 0) as (presenter, record):
            for place in PLACES:
                presenter.go(place)
        if record.error:
            raise RuntimeError(record.error)
        yield server


@contextmanager
def training() -> Iterator[None]:
    recipe = quick_recipe("sinusoid", "maml")
    first, *rest = recipe.stages
    id = training_jobs.start(recipe.changed(stages=[first.changed(iterations=ENDLESS), *rest]))
    try:
        while (job := jobs.listed()[0]).active and not job.status.done:
            time.sleep(0.1)
        yield
        status = jobs.listed()[0].status
        if status.state != "running":
            raise RuntimeError(f"The training job is {status.state}. {status.reason}")
        print(f"The job trained for {status.done - job.status.done:,} iterations meanwhile.")
    finally:
        jobs.stop(id)


def visit(server: Server, seed: int, changes: int, period: float = 0) -> Visit:
    """One change at a random moment of each period. The first is to open the link."""
    random, start = Random(f"moments {seed}"), time.monotonic()
    first, *later = (start + period * (index + random.random()) for index in range(changes))
    _sleep_until(first)
    with staying(server.port, seed) as (viewer, record):
        viewer.go("Curves")
        record.note("Curves: arrive", viewer.client)
        for moment in later:
            _sleep_until(moment)
            record.note(viewer.change(), viewer.client)
    return record


def heavy_visit(server: Server, seed: int, leave: threading.Event) -> Visit:
    """One large episode after another, none of which anyone else has asked for."""
    with staying(server.port, seed) as (viewer, record):
        viewer.go("Curves")
        viewer.go("Episodes")
        client = viewer.client
        client.set("Seed", 1_000_000 * (seed + 1))
        for label, value in (("Ways", 10), ("Shots", 3), ("Steps", 10)):
            client.set(label, value)
        client.set("Data set", ["miniImageNet"])
        client.answers.clear()
        while not leave.is_set():
            client.press("New episode")
            record.note("Heavy viewers", client)
    return record


@contextmanager
def staying(port: int, seed: int) -> Iterator[tuple[Viewer, Visit]]:
    """A failure ends the stay, and goes on its record."""
    host, record = f"127.0.0.1:{port}", Visit()
    address, origin = f"ws://{host}/_stcore/stream", Origin(f"http://{host}")
    with connect(address, origin=origin, max_size=None, max_queue=None, proxy=None) as socket:
        try:
            yield Viewer(Client(socket, port), seed), record
        except (Failure, OSError, WebSocketException) as error:
            record.error = f"viewer {seed}, change {record.changes + 1}: {error!r}"


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
