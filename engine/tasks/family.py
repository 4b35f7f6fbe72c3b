"""A family is a distribution over tasks, and the source of episodes."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import torch

from engine.errors import FewsightError
from engine.tasks.episode import Episodes, EpisodeSpec
from engine.tasks.spaces import Space

Kind = Literal["curve", "plane", "image", "control"]
Split = Literal["train", "validation", "test"]
LARGEST_RANGE = 1000.0


def stream(*key: object, device: torch.device | str = "cpu") -> torch.Generator:
    """Random numbers that depend on `key` alone; different keys never share a stream."""
    digest = hashlib.sha256(repr(key).encode()).digest()
    return torch.Generator(device).manual_seed(int.from_bytes(digest[:8]) >> 1)


@dataclass(frozen=True)
class Parameter:
    """A task's hidden number, uniform over its range; with options, the index of one."""

    name: str
    label: str
    low: float
    high: float
    options: tuple[str, ...] = ()
    positive: bool = False


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    kind: ClassVar[Kind]
    space: ClassVar[Space]
    simulated: ClassVar[bool] = False  # true if a physics engine steps it, on the processor's cores

    name: str
    title: str
    description: str
    input_shape: tuple[int, ...] = (1,)
    parameters: tuple[Parameter, ...] = ()
    terms: str = ""  # conditions that its data puts on models
    trained_on: str | None = None  # set for a family that only tests another family's models

    @abstractmethod
    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        """Draw episodes on the generator's device, without waiting for that device."""

    @abstractmethod
    def protocols(self) -> dict[str, EpisodeSpec]:
        """The episodes that models are scored on, by name. The first is the headline."""

    def fingerprint(self) -> str:
        """Identifies the data behind the episodes; empty when they are computed."""
        return ""

    def unaugmented(self) -> Self:
        """Return the same family, with training episodes drawn as test episodes are."""
        return self

    def with_ranges(self, ranges: dict[str, tuple[float, float]]) -> Self:
        """The same family with some parameters drawn from other ranges."""
        known = {p.name: p for p in self.parameters if not p.options}
        for name, (low, high) in ranges.items():
            if name not in known:
                choices = ", ".join(known) or "none"
                raise FewsightError(f"{self.name} has no range {name!r}; it has: {choices}.")
            if not -LARGEST_RANGE <= low < high <= LARGEST_RANGE:
                raise FewsightError(
                    f"The range of {name} must rise from low to high within ±{LARGEST_RANGE:g}."
                )
            if known[name].positive and low <= 0:
                raise FewsightError(f"The range of {name} must stay above zero.")
            known[name] = replace(known[name], low=low, high=high)
        return replace(self, parameters=tuple(known.get(p.name, p) for p in self.parameters))
