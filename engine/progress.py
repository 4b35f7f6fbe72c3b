"""The callback through which long-running work reports its progress."""

from typing import Protocol


class Progress(Protocol):
    """Is called often during long work. It may raise `Stopped` to end that work."""

    def __call__(self, done: int, total: int, activity: str = "", /) -> None:
        """Take note that `done` of the `total` units of `activity` are finished."""


def silent(done: int, total: int, activity: str = "", /) -> None:
    """Ignore progress, as the default for callers that do not show it."""
