"""The page's views, and a trial: all that one of their pictures depends on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from dashboard.figures.control import bandit, locomotion, navigation
from dashboard.sidebar import MOST_SEED, Models
from engine.settings import Settings
from engine.tasks import FAMILIES
from engine.tasks.control.bandit import Bandit
from engine.tasks.control.base import Environment
from engine.tasks.control.locomotion import Locomotion
from engine.tasks.control.navigation import Navigation

MOST_LEARNERS = 6
MOST_STEPS = 5
ADAPTING = (
    "No learner but the oracle is told the goal. Each acts, sees only its rewards, and takes a "
    "REINFORCE step towards the actions that earned more than a fitted baseline expected."
)


@dataclass(frozen=True)
class View:
    kind: type[Environment]
    module: str  # of web/
    picture: Callable[..., dict[str, Any]]
    learners: tuple[str, ...]
    goal: tuple[float, ...]  # at first
    how: str
    opening: str | None = None  # the family at first, if not the first
    rollouts: int | None = None  # if not the family's

    @property
    def families(self) -> dict[str, Environment]:
        return {name: f for name, f in FAMILIES.items() if isinstance(f, self.kind)}

    def usual(self, family: Environment) -> list[str]:
        return [f"{family.name}/{learner}" for learner in self.learners]

    def first_goal(self, family: Environment) -> tuple[float, ...]:
        return (-1.0,) if family.parameters[0].options else self.goal


VIEWS = {
    "Navigation": View(
        Navigation,
        "navigation",
        navigation.picture,
        ("maml", "finetune", "rl2", "oracle"),
        (0.35, 0.3),
        f"{ADAPTING} RL² instead keeps what each reward told it in its memory.",
    ),
    "Bandits": View(
        Bandit,
        "bandit",
        bandit.picture,
        ("rl2", "thompson", "ucb", "greedy"),
        (0.25, 0.55, 0.8, 0.4, 0.6),
        "No learner is told the odds, and all meet the same plays with the same luck.",
        opening="bandit-long",
        rollouts=bandit.PLAYS,
    ),
    "Locomotion": View(
        Locomotion,
        "locomotion",
        locomotion.picture,
        ("maml", "finetune", "oracle"),
        (1.6,),
        ADAPTING,
    ),
}


def view_of(family: str) -> View:
    for view in VIEWS.values():
        if family in view.families:
            return view
    raise ValueError(f"family: {family[:40]!r} is not one of this page's")


class Trial(Settings):
    """The browser sends it back with each request for a preview."""

    family: str
    learners: tuple[str, ...] = Field(min_length=1, max_length=MOST_LEARNERS)
    goal: tuple[float, ...] = Field(max_length=20)
    steps: int = Field(ge=1, le=MOST_STEPS)
    seed: int = Field(ge=0, le=MOST_SEED)

    @model_validator(mode="after")
    def _fits_the_family(self) -> Self:
        self.environment.check_goal(np.array(self.goal))
        if any(not name.startswith(f"{self.family}/") for name in self.learners):
            raise ValueError(f"learners: each must be a model of {self.family}")
        return self

    @property
    def view(self) -> View:
        return view_of(self.family)

    @property
    def environment(self) -> Environment:
        return self.view.families[self.family]

    def picture(self, chosen: Models) -> dict[str, Any]:
        effort: dict[str, Any] = {"rollouts": self.view.rollouts, "seed": self.seed}
        done = {s: model.practise(self.goal, self.steps, **effort) for s, model in chosen.items()}
        return self.view.picture(self.environment, done, self.steps) | {"trial": self.model_dump()}
