"""How long work tells its caller how far it has come."""

from typing import Protocol


class Progress(Protocol):
    """Is called often during long work. It may raise `Stopped` to end that work."""

    def __call__(self, done: int, total: int, activity: str = "", /) -> None:
        """Take note that `done` of the `total` units of `activity` are finished."""


def silent(done: int, total: int, activity: str = "", /) -> None:
    """Ignore the progress of work that nobody watches."""
