"""Choosing and describing the device."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from engine.errors import FewsightError


def choose_device(name: str | None = None) -> torch.device:
    """Return the device asked for, else FEWSIGHT_DEVICE's, else the best one present."""
    name = name or os.environ.get("FEWSIGHT_DEVICE") or "auto"
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise FewsightError(f"Unknown device {name!r}: use auto, cpu, cuda or mps.") from None
    if device.type != "cpu" and (
        accelerator is None
        or device.type != accelerator.type
        or (device.index or 0) >= torch.accelerator.device_count()
    ):
        raise FewsightError(f"This machine has no {name} device that PyTorch can use.")
    return device


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit PyTorch to one CPU thread for the duration of the block."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def hardware(device: torch.device) -> str:
    """Describe the device, for the card or result of work that ran on it."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        threads = torch.get_num_threads()
        instructions = torch.backends.cpu.get_cpu_capability()
        return f"{platform.machine()} CPU ({instructions}), {threads} thread{'s' * (threads > 1)}"
    return device.type.upper()
