"""Joining the other processes of a `torchrun` launch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Yield this rank's device. Outside `torchrun` that is `device`, and nothing is joined."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def leads() -> bool:
    """Whether this process is the one that writes files and prints."""
    return not distributed.is_initialized() or distributed.get_rank() == 0


def agreed(flag: bool) -> bool:
    """The leader's `flag`, on every rank. Ranks wait here for each other."""
    flags = [flag]
    if distributed.is_initialized():
        distributed.broadcast_object_list(flags)
    return flags[0]
