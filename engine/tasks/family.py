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
    """Return a generator seeded by a hash of `key`, so that each key has a stream of its own."""
    digest = hashlib.sha256(repr(key).encode()).digest()
    return torch.Generator(device).manual_seed(int.from_bytes(digest[:8]) >> 1)


class _Hashable:
    """Turns a frozen dataclass's lists into tuples, since families are the keys of caches."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, list):
                object.__setattr__(self, name, tuple(value))


@dataclass(frozen=True)
class Parameter(_Hashable):
    """Describes a task's hidden parameter: uniform over its range, or one of its `options`."""

    name: str
    label: str
    low: float
    high: float
    options: tuple[str, ...] = ()
    positive: bool = False


@dataclass(frozen=True, kw_only=True)
class Family(_Hashable, ABC):
    """Is a distribution over tasks, with the protocols that its models are scored on."""

    kind: ClassVar[Kind]
    space: ClassVar[Space]
    simulated: ClassVar[bool] = False  # true if a physics engine runs it on the CPU

    name: str
    title: str
    description: str
    input_shape: tuple[int, ...] = (1,)
    parameters: tuple[Parameter, ...] = ()
    terms: str = ""  # the terms of use that its data imposes on trained models
    trained_on: str | None = None  # set for a family that only tests another family's models

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of task whose learners can take these tasks."""
        return (self.kind,)

    @property
    def values(self) -> int:
        """The number of values in a target, or 0 if targets are not values. Bands need just 1."""
        return int(self.kind == "curve")

    @abstractmethod
    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        """Draw episodes on the generator's device, without synchronising with that device."""

    @abstractmethod
    def protocols(self) -> dict[str, EpisodeSpec]:
        """Return the episode specs that models are scored on, by name, the headline one first."""

    def fingerprint(self) -> str:
        """Return a hash of the data behind the episodes, or "" if they are generated."""
        return ""

    def unaugmented(self) -> Self:
        """Return the same family, with training episodes drawn as test episodes are."""
        return self

    def with_ranges(self, ranges: dict[str, tuple[float, float]]) -> Self:
        """Return the same family with some parameters drawn from other ranges."""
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
