"""Noting where the safety net acts, however deep inside a learner its inner loop runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

_watching: ContextVar["Halvings | None"] = ContextVar("halvings", default=None)


class Halvings:
    """Collects the steps that the safety net halves while it is watching."""

    def __init__(self) -> None:
        self._masks: list[Tensor] = []

    def __bool__(self) -> bool:
        return bool(self._masks)

    @contextmanager
    def watching(self) -> Iterator["Halvings"]:
        """Watch the calling thread for the duration of the block."""
        token = _watching.set(self)
        try:
            yield self
        finally:
            _watching.reset(token)

    def by_task(self, tasks: int) -> Tensor:
        """Tell for each task whether a step of it, or of one of its sampled models, was halved."""
        masks = [mask.cpu().view(tasks, -1) for mask in self._masks]
        return torch.cat([torch.zeros(tasks, 1, dtype=torch.bool), *masks], 1).any(1)


def note_halving(halved: Tensor) -> None:
    """Tell any watcher which of an inner loop's tasks have had a step halved."""
    if (watcher := _watching.get()) is not None:
        watcher._masks.append(halved)
