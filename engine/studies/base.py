"""A study is a list of independent trials, and a way to read an answer from what they found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from engine.learners import learner_named
from engine.models import store
from engine.models.card import CARD, Card
from engine.studies.records import Findings, TrialResult

SEEDS = (0, 1, 2)
TITLES = {"oracle": "Oracle", "one-step": "MAML, 1 step", "three-steps": "MAML, 3 steps"}


def title_of(series: str) -> str:
    """A series is a learner, unless a study made it up."""
    return TITLES.get(series) or learner_named(series).about.title


@dataclass(frozen=True)
class Lab:
    """How trials are run. Less effort cuts iterations and test tasks alike, for a quick look."""

    effort: float = 1.0
    device: str | None = None  # for images; small networks are quicker on a CPU

    def scaled(self, count: int) -> int:
        return max(round(count * self.effort), 2)


@dataclass(frozen=True)
class Trial:
    function: Callable[..., TrialResult]  # takes a Lab, then the arguments
    arguments: tuple[Any, ...]
    reads: tuple[str, ...] = ()  # stored models

    def key(self, effort: float = 1.0) -> str:
        digests = [Card.read(store.locate(name) / CARD).digest for name in self.reads]
        return " ".join(map(str, [self.function.__name__, *self.arguments, *digests, effort]))


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One chart of a study."""

    name: str
    title: str
    x: str
    y: str = "Mean squared error"
    log_x: bool = False
    trained: tuple[float, float] | None = None  # the stretch of x that training covered


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    question: str
    method: str
    panels: tuple[Panel, ...]
    trials: Callable[[], Iterator[Trial]]
    answer: Callable[[Findings], list[str]]  # the verdict, then the sentences that support it
