"""Everything that the Plane view shows."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from dashboard.live.learners import EpisodicScene, Name
from dashboard.views.classify.scenes import MOST_STEPS, usual_learners
from engine.evaluation.classifying import Labelled, Task, benchmark_task, plane_task
from engine.tasks import FAMILIES
from engine.tasks.episode import EpisodeSpec
from engine.tasks.plane import PlaneFamily

MOST_CLASSES = 10
MOST_POINTS = 200
MOST_SHOTS = 10
TEST_POINTS = 120
USUAL_STEPS = {"circles": 5}  # where a family's models are not scored after the default steps

Coordinate = Annotated[float, Field(ge=-100, le=100), AfterValidator(lambda v: round(v, 3))]
Point = tuple[Coordinate, Coordinate, Annotated[int, Field(ge=0)]]


class PlaneScene(EpisodicScene):
    """Holds a task on the plane, and the labelled points that the learners see of it."""

    NAME = "plane"
    VIEW = "Plane"
    FAMILIES = {name: f for name, f in FAMILIES.items() if isinstance(f, PlaneFamily)}  # noqa: RUF012
    MOST_LEARNERS = 8
    MOST_STEPS = MOST_STEPS
    ALWAYS_LINKED = frozenset({"family", "learners", "ways", "shots", "steps", "seed"})

    family: Name = "rings"  # on clusters distance alone does well, so the learners nearly tie
    ways: int = Field(5, ge=2, le=MOST_CLASSES)
    shots: int = Field(1, ge=1, le=MOST_SHOTS)
    steps: int = Field(10, ge=1, le=MOST_STEPS)
    points: tuple[Point, ...] | None = Field(None, max_length=MOST_POINTS)  # None: the task's own
    tested: bool = True  # scored on new points of the task, or else on these

    @model_validator(mode="after")
    def _points_fit_the_family(self) -> Self:
        low, high = self.tasks.x_range
        for x, y, label in self.points or ():
            if not low <= min(x, y) <= max(x, y) <= high:
                raise ValueError(f"The point ({x:g}, {y:g}) is off the plane, {low:g} to {high:g}.")
            if label >= self.classes:
                raise ValueError(f"These points can be of {self.classes} classes at most.")
        return self

    @classmethod
    def usual(cls, family: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
        learners = {} if "learners" in fields else {"learners": usual_learners(family.name)}
        return learners | {"steps": USUAL_STEPS.get(family.name, cls.model_fields["steps"].default)}

    @property
    def classes(self) -> int:
        """How many classes the viewer can place points of."""
        return len(self.tasks.labels) or MOST_CLASSES

    @property
    def task(self) -> Task:
        """The sampled task, or the leaderboard's episode."""
        if self.scored:
            return benchmark_task(self.scored, self.episode or 0)
        ways = len(self.tasks.labels) or self.ways
        tests = TEST_POINTS if self.tasks.labels else TEST_POINTS // ways
        return plane_task(self.tasks, EpisodeSpec.fixed(self.shots, tests, ways), self.seed)

    def listed(self) -> list[Any]:
        """Return [x, y, label] for each point."""
        if self.points is not None:
            return [list(point) for point in self.points]
        support = self.task.support
        return as_rows(support._replace(x=support.x.clip(*self.tasks.x_range)))

    def edited(self, **changes: Any) -> Self:
        if changes.get("family", self.family) != self.family:
            return self.renewed({"ways", "shots", "steps", "seed"}, **changes)
        resampled = changes.keys() & {"ways", "shots", "seed", "episode"}
        return self.changed(**({"points": None, "tested": True} if resampled else {}) | changes)


def as_rows(points: Labelled) -> list[list[float]]:
    """Return [x, y, label] for each point."""
    places, labels = np.round(points.x.astype(float), 3).tolist(), points.labels.tolist()
    return [[x, y, label] for (x, y), label in zip(places, labels, strict=True)]
