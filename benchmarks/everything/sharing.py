"""How the server shares the processor with a training job, and with costly requests."""

import os
import socket
import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count, islice
from statistics import median
from unittest.mock import patch
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState

from benchmarks import driver
from benchmarks.everything import inputs
from benchmarks.everything.rows import INSTANT, Row
from benchmarks.room.visits import staying, training
from dashboard.views.curves.scene import MAX_POINTS, MAX_STEPS, CurvesScene
from engine.training import jobs

REQUESTS, COSTLY_REQUESTS, TABS = 50, 60, 10
WATCHED_SECONDS = 5
COSTLY = "llama platipus meta-critic meta-lstm policy-optimiser lstm-optimiser finetune maml"


def _median_answer(address: str) -> float:
    """Time some requests for an address, each with a seed that no cache has met."""
    asks = (partial(urlopen, f"{address}?seed={time.time_ns() % 10**9}") for _ in range(REQUESTS))
    return median(timeit.timeit(ask, number=1) for ask in asks)


def beside_a_job() -> Iterator[Row]:
    """The server's answer to a drag, alone and beside a job; then the job beside busy programs."""
    with (
        inputs.scratch_home() as home,
        patch.dict(os.environ, FEWSIGHT_HOME=str(home)),
        driver.serving() as address,
    ):
        drag = f"{address}/preview/curves"
        yield Row("A drag's answer, with no job", [_median_answer(drag)], limit=INSTANT)
        with training(), ExitStack() as programs:
            yield Row("A drag's answer, beside a job", [_median_answer(drag)], limit=INSTANT)
            yield Row("The job's iterations, alone", [_iteration()], rate=True)
            for _ in range(os.cpu_count() or 1):
                busy = programs.enter_context(
                    subprocess.Popen([sys.executable, "-c", "while 1: 0"])
                )
                programs.callback(busy.kill)
            yield Row("The same, with a busy program on every core", [_iteration()], rate=True)


def _iteration() -> float:
    before = jobs.listed()[0].status.done
    time.sleep(WATCHED_SECONDS)
    return WATCHED_SECONDS / max(jobs.listed()[0].status.done - before, 1)


def beside_costly_requests() -> Iterator[Row]:
    """Files and light requests while the largest scenes queue, and once those are abandoned."""
    scene = CurvesScene(learners=tuple(COSTLY.split()), steps=MAX_STEPS, samples=True, panels=True)
    points = list(zip(*inputs.examples(scene.curves, MAX_POINTS), strict=True))
    scene = scene.changed(points=points, bands=(50, 80, 95), suggest=True)
    links = (urlencode(scene.changed(seed=seed).link()) for seed in count())
    paths = (f"/steps/curves?{link}" for link in links)
    with inputs.scratch_home() as home, driver.serving(env={"FEWSIGHT_HOME": str(home)}) as address:

        def costly() -> float:
            return timeit.timeit(partial(urlopen, address + next(paths)), number=1)

        costly()  # loads its models
        yield Row("A costly request, alone", [alone := costly()])
        port = urlsplit(address).port or 0
        with ExitStack() as waiting:
            for _ in range(COSTLY_REQUESTS):
                connection = socket.create_connection(("127.0.0.1", port))
                request = f"GET {next(paths)} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
                waiting.enter_context(connection).sendall(request.encode())
            for what, path in (("A file", "assets/ui/web/chart.js"), ("A drag", "preview/curves")):
                seconds = _median_answer(f"{address}/{path}")
                yield Row(f"{what}, behind {COSTLY_REQUESTS} of them", [seconds], limit=INSTANT)
        # The one that had begun is finished first.
        yield Row("A costly request, once those are abandoned", [costly()], limit=3 * alone)
        with ExitStack() as tabs:
            for link in islice(links, TABS):
                viewer, _ = tabs.enter_context(staying(port, 0))
                opening = BackMsg(rerun_script=ClientState(query_string=link))
                viewer.client.socket.send(opening.SerializeToString())
            time.sleep(1)  # for their runs to reach the queue
        yield Row(f"The same, once {TABS} tabs of such links close", [costly()], limit=3 * alone)
