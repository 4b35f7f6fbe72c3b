"""Spreading independent pieces of work over processes."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import torch

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")


def spread(
    work: Callable[[Piece], Outcome], pieces: Sequence[Piece], workers: int
) -> Iterator[Outcome]:
    """Each piece's outcome, in order. Small tensors gain more from processes than from threads."""
    workers = min(workers, len(pieces))
    if workers <= 1:
        yield from map(work, pieces)
        return
    # A forked child would inherit locked thread pools and an unusable GPU.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _one_thread)
    try:
        yield from pool.map(work, pieces)
    finally:
        pool.shutdown(cancel_futures=True)


def _one_thread() -> None:
    torch.set_num_threads(1)
