"""The one cache of what the models have answered, shared by all viewers."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from dashboard.live import workers

Result = TypeVar("Result")

SIZE = 192


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    results: list[Any] = field(default_factory=list)


def remembered(
    function: Callable[..., Result], *arguments: Any, costly: bool, edition: str = ""
) -> Result:
    """Call a function as `workers.run` does, unless it was lately called with these arguments.

    When a room asks for the same thing at once, it is computed once. `edition` stands for any
    data that the function reads, which can change while the server runs.
    """
    slot = _slot(function, arguments, edition)
    with slot.lock:
        if not slot.results:
            slot.results.append(workers.run(function, *arguments, costly=costly))
    return slot.results[0]


@lru_cache(maxsize=SIZE)
def _slot(function: Callable[..., Any], arguments: tuple[Hashable, ...], edition: str) -> _Slot:
    return _Slot()
