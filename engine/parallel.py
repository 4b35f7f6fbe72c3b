"""Spreading independent pieces of work over processes."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from engine.allocator import keep_freed_memory
from engine.plugins.loading import load_all

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")


def spread(
    work: Callable[[Piece], Outcome], pieces: Sequence[Piece], workers: int
) -> Iterator[Outcome]:
    """Yield `work(piece)` for each piece, in order, using up to `workers` processes.

    Work on small tensors gains more from processes than from threads.
    """
    workers = min(workers, len(pieces))
    if workers <= 1:
        yield from map(work, pieces)
        return
    # A forked child would inherit locked thread pools and an unusable GPU.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare)
    try:
        yield from pool.map(work, pieces)
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    import torch  # late: it takes seconds, and the rest of this module does not need it

    keep_freed_memory()
    torch.set_num_threads(1)
    load_all()  # a piece may hold a plug-in's family, whose class must exist before it arrives
