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
    """Return a series' display name: a study's own, or else its learner's title."""
    return TITLES.get(series) or learner_named(series).about.title


@dataclass(frozen=True)
class Lab:
    """Says how trials are run. Less effort cuts iterations and test tasks, for a quick look."""

    effort: float = 1.0
    device: str | None = None  # for images; small networks are quicker on a CPU

    def scaled(self, count: int) -> int:
        """Scale a count by the effort, to no less than 2."""
        return max(round(count * self.effort), 2)


@dataclass(frozen=True)
class Trial:
    """Describes one independent experiment: a function, its arguments and the models it reads."""

    function: Callable[..., TrialResult]  # takes a Lab, then the arguments
    arguments: tuple[Any, ...]
    reads: tuple[str, ...] = ()  # stored models

    def key(self, effort: float = 1.0) -> str:
        """Return the trial's cache key, which changes with its arguments, models and effort."""
        digests = [Card.read(store.locate(name) / CARD).digest for name in self.reads]
        return " ".join(map(str, [self.function.__name__, *self.arguments, *digests, effort]))


@dataclass(frozen=True, kw_only=True)
class Panel:
    """Describes one chart of a study."""

    name: str
    title: str
    x: str
    y: str = "Mean squared error"
    log_x: bool = False
    trained: tuple[float, float] | None = None  # the stretch of x that training covered


@dataclass(frozen=True, kw_only=True)
class Study:
    """Holds a question, the trials that investigate it, and the function that words the answer."""

    name: str
    question: str
    method: str
    panels: tuple[Panel, ...]
    trials: Callable[[], Iterator[Trial]]
    answer: Callable[[Findings], list[str]]  # the verdict, then the sentences that support it
