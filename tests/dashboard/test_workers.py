import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import ModuleType

import psutil
import pytest
from streamlit.testing.v1 import AppTest

from dashboard.live import models
from dashboard.live.workers import COSTLY_NICENESS, NICENESS, Workers
from engine.errors import FewsightError


@pytest.fixture(autouse=True)
def no_main_script(monkeypatch):
    """A new process imports the main script, and AppTest leaves the last page it ran as that."""
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))


@contextmanager
def occupied(workers):
    """While another call is running in this process."""
    begun, done = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(workers.run, lambda: (begun.set(), done.wait()))
        begun.wait()
        try:
            yield
        finally:
            done.set()


def a_workers_id(workers):
    while (id := workers.run(os.getpid)) == os.getpid():
        time.sleep(0.01)
    return id


def test_a_lone_call_runs_here_and_starts_nothing():
    workers, before = Workers(1), psutil.Process().children()
    assert workers.run(os.getpid) == workers.run(os.getpid, costly=True) == os.getpid()
    assert psutil.Process().children() == before


def test_workers_that_are_started_ahead_take_a_lone_call():
    workers = Workers(1)
    workers.start()
    assert psutil.Process(a_workers_id(workers)).nice() == os.nice(0) + NICENESS


def test_an_overlapping_call_goes_to_a_worker_which_is_replaced_if_it_dies():
    workers = Workers(1)
    with occupied(workers):
        first = a_workers_id(workers)
        with pytest.raises(FewsightError, match="no luck"):
            workers.run(exec, "import engine.errors as e; raise e.FewsightError('no luck')", {})
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            workers.run(divmod, 1, 0)
        assert workers.run(os.getpid) == first

        os.kill(first, signal.SIGTERM)
        with pytest.raises(FewsightError, match="ended abruptly"):
            workers.run(time.sleep, 60)
        assert a_workers_id(workers) != first


def test_once_there_is_a_worker_a_lone_call_goes_to_it():
    workers = Workers(1)
    with occupied(workers):
        worker = a_workers_id(workers)
    assert workers.run(os.getpid) == worker


def test_calls_take_turns_in_the_order_of_their_coming():
    workers = Workers(1)
    with occupied(workers):
        a_workers_id(workers)
    held, times = workers._take(), []
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            times.append(pool.submit(workers.run, time.perf_counter_ns))
            while len(workers._waiting) < len(times):
                time.sleep(0.01)
        workers._give_back(held)
    first, second, third = (each.result() for each in times)
    assert first < second < third


@pytest.mark.skipif(sys.platform == "win32", reason="priorities are set with nice")
def test_a_costly_call_has_a_worker_of_its_own_that_gives_way():
    workers = Workers(1)
    with occupied(workers):
        a_workers_id(workers)
        assert workers.run(os.nice, 0) == min(os.nice(0) + NICENESS, 19)
        assert workers.run(os.nice, 0, costly=True) == min(os.nice(0) + COSTLY_NICENESS, 19)


@pytest.mark.parametrize(("gone", "done"), [(False, ["light", "costly"]), (True, ["light"])])
def test_a_costly_call_is_dropped_if_its_tab_has_gone(monkeypatch, gone, done):
    def page(calls):
        from dashboard.app import shell
        from dashboard.live.workers import Workers

        def draw():
            workers = Workers(1)
            workers.run(calls.append, "light")
            workers.run(calls.append, "costly", costly=True)

        shell.frame("curves", draw)

    monkeypatch.setattr("dashboard.app.shell.tab_has_gone", lambda: gone)
    calls = []
    assert not AppTest.from_function(page, args=(calls,), default_timeout=60).run().exception
    assert calls == done


def test_a_worker_ends_with_a_server_that_is_killed():
    script = (
        "import os; from dashboard.live.workers import _Worker;"
        "worker = _Worker(()); print(worker.call(os.getpid), flush=True); os._exit(1)"
    )
    # The worker shares the server's stderr, so reading that to its end waits for the worker too.
    server = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert int(server.stdout) and not server.stderr


def test_a_model_travels_as_its_name():
    model = models.load("sinusoid/maml")
    message = pickle.dumps(model)
    assert len(message) < 200 and pickle.loads(message) is model
