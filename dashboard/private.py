"""Long work on a visitor's own data.

Unlike the Train page's jobs, it is listed nowhere and leaves nothing on disk: only the session
that started it holds it.
"""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from dashboard import access
from engine.errors import FewsightError, Stopped

Result = TypeVar("Result")

_turn = threading.Lock()  # one at a time, so that the pages stay quick for everyone


class Work(Generic[Result]):
    def __init__(self, function: Callable[["Work[Result]"], Result]) -> None:
        """Start `function`, which is handed this object to report on."""
        access.require()
        self.doing, self.share = "Waiting for another run on this server to finish", 0.0
        self.result: Result | None = None
        self.problem: str | None = None
        self._stopped = False
        self.thread = threading.Thread(target=self._run, args=[function], daemon=True)
        self.thread.start()

    @property
    def running(self) -> bool:
        return self.thread.is_alive()

    def report(self, doing: str, share: float) -> None:
        if self._stopped:
            raise Stopped
        self.doing, self.share = doing, share

    def stop(self) -> None:
        self._stopped = True

    def _run(self, function: Callable[["Work[Result]"], Result]) -> None:
        try:
            with _turn:
                self.report("Starting", 0)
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
