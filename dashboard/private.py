"""Long work on a visitor's own data.

Unlike the Train page's jobs, it is listed nowhere and leaves nothing on disk: only the session
that started it holds it. So it ends when that session's tab is closed.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dashboard import access
from engine.errors import FewsightError, Stopped

Result = TypeVar("Result")

GRACE_SECONDS = 10.0  # for a tab that has lost its connection to find it again
ABANDONED = "The run was stopped, since this page lost its connection. Start it again."

_turn = threading.Lock()  # one at a time, so that the pages stay quick for everyone


def _tab_is_open() -> Callable[[], bool]:
    """A test of the current visitor's connection, which any thread may make."""
    context = get_script_run_ctx()
    assert context
    return partial(runtime.get_instance().is_active_session, context.session_id)


class Work(Generic[Result]):
    def __init__(self, function: Callable[["Work[Result]"], Result]) -> None:
        """Start `function`, which is handed this object to report on."""
        access.require()
        self.doing, self.share = "Waiting for another run on this server to finish", 0.0
        self.result: Result | None = None
        self.problem: str | None = None
        self._stopped = False
        self._watched, self._last_watched = _tab_is_open(), time.monotonic()
        self.thread = threading.Thread(target=self._run, args=[function], daemon=True)
        self.thread.start()

    @property
    def running(self) -> bool:
        return self.thread.is_alive()

    def progress(self, done: int, total: int, activity: str = "") -> None:
        if self._stopped:
            raise Stopped
        if self._watched():
            self._last_watched = time.monotonic()
        elif time.monotonic() >= self._last_watched + GRACE_SECONDS:
            raise FewsightError(ABANDONED)
        self.doing, self.share = activity, done / total

    def stop(self) -> None:
        self._stopped = True

    def _run(self, function: Callable[["Work[Result]"], Result]) -> None:
        try:
            with _turn:
                self.progress(0, 1, "Starting")
                self.result = function(self)
        except Stopped:
            pass
        except FewsightError as error:
            self.problem = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A run on a visitor's data failed")
            self.problem = (
                f"The run stopped on an unexpected {type(error).__name__}. The terminal that runs "
                "Fewsight has the details."
            )
