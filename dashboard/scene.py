"""Everything that the Curves page shows, and the link that restores it."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, cast

import numpy as np
from pydantic import AfterValidator, Field, field_validator, model_validator

from engine.errors import FewsightError
from engine.evaluation.benchmarks import Benchmark
from engine.settings import Settings
from engine.tasks import FAMILIES
from engine.tasks.curves import CurveFamily, CurveTask, sample_points
from engine.tasks.drawn import DrawnCurve

VERSION = "1"
MAX_POINTS = 200
MAX_LEARNERS = 8
MAX_SHOTS = 50
MAX_STEPS = 100
MAX_NOISE = 1.0
MAX_SEED = 2**31 - 1
MAX_VALUE = 100
LEVELS = (50, 80, 95)
CURVE_FAMILIES = {name: f for name, f in FAMILIES.items() if isinstance(f, CurveFamily)}

# Rounded here, not in the link, so that the link gives exactly the scene that was on the screen.
Number = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE), AfterValidator(lambda v: round(v, 4))]
Points = Annotated[tuple[tuple[Number, Number], ...], Field(max_length=MAX_POINTS)]

_ALWAYS_LINKED = {"family", "learners", "shots", "steps", "seed"}
_LISTS = {"learners", "bands", "task", "points", "sketch"}
_TRACKERS = ("utm_", "fbclid", "gclid")  # mail and social sites add these to a shared link


class Scene(Settings):
    # The fields that decide the true curve and the points.
    TASK_FIELDS: ClassVar = ("family", "shots", "seed", "noise", "task", "sketch", "points")

    family: str = "sinusoid"
    learners: tuple[str, ...] = Field(default=("maml", "finetune", "np"), max_length=MAX_LEARNERS)
    shots: int = Field(default=5, ge=0, le=MAX_SHOTS)
    steps: int = Field(default=10, ge=0, le=MAX_STEPS)
    seed: int = Field(default=616, ge=0, le=MAX_SEED)
    noise: float | None = Field(default=None, ge=0, le=MAX_NOISE)  # None: the family's own
    task: tuple[tuple[str, Number], ...] = ()  # parameters set by hand
    sketch: Points = ()  # a drawn curve that stands in for the task
    truth: bool = True
    points: Points | None = None  # None: sampled from the curve
    step: int | None = Field(default=None, ge=0, le=MAX_STEPS)  # the scrubber; None: at the end
    bands: tuple[int, ...] = (95,)
    observed: bool = True  # bands of a new observation, or else of the function
    samples: bool = False
    panels: bool = False
    suggest: bool = False  # mark where to measure next
    guide: str | None = Field(default=None, max_length=100)  # the learner that chooses that place

    @field_validator("family")
    @classmethod
    def _known_family(cls, name: str) -> str:
        if name not in CURVE_FAMILIES:
            raise ValueError(f"{name[:40]!r} is not one of {', '.join(CURVE_FAMILIES)}")
        return name

    @field_validator("learners")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))

    @field_validator("bands")
    @classmethod
    def _known_levels(cls, levels: tuple[int, ...]) -> tuple[int, ...]:
        if not set(levels) <= set(LEVELS):
            raise ValueError(f"the levels are {', '.join(map(str, LEVELS))}")
        return tuple(sorted(set(levels)))

    @field_validator("sketch")
    @classmethod
    def _rising(cls, knots: Points) -> Points:
        if len(knots) == 1 or (np.diff([x for x, _ in knots]) <= 0).any():
            raise ValueError("it needs two or more points, from left to right")
        return knots

    @model_validator(mode="after")
    def _task_fits_family(self) -> Self:
        known = {parameter.name: parameter for parameter in self.curves.parameters}
        for name, value in self.task:
            if name not in known:
                raise ValueError(f"task: {self.family} has no parameter {name[:40]!r}")
            if known[name].options and value not in range(len(known[name].options)):
                raise ValueError(f"task: {name} is 0 to {len(known[name].options) - 1}")
            if known[name].positive and value <= 0:
                raise ValueError(f"task: {name} must be above zero")
        return self

    @property
    def curves(self) -> CurveFamily:
        return CURVE_FAMILIES[self.family]

    @property
    def noise_level(self) -> float:
        return self.curves.noise if self.noise is None else self.noise

    @property
    def known_noise(self) -> float | None:
        """What the Bayes reference is told: nothing if the level varies and none was chosen."""
        return self.noise if self.curves.other_noise else self.noise_level

    @property
    def sampled(self) -> CurveTask:
        """The family's task for this seed, with the parameters that were set by hand."""
        return self.curves.task(self.seed, dict(self.task))

    @property
    def source(self) -> CurveTask | DrawnCurve:
        """The curve that points are sampled from."""
        return DrawnCurve(np.array(self.sketch), self.seed) if self.sketch else self.sampled

    @property
    def measurable_range(self) -> tuple[float, float]:
        """Where a new point can be measured."""
        if self.sketch and self.truth:
            return self.sketch[0][0], self.sketch[-1][0]
        return self.curves.x_range

    def reading(self, x: float) -> tuple[float, float]:
        """The next point, if it is measured at `x`: the curve there, plus noise."""
        seed = self.seed + len(self.listed())
        _, (y,) = sample_points(self.source.curve, (x, x), seed, 1, self.noise_level)
        return x, y

    def listed(self) -> list[list[float]]:
        """The points as [x, y] pairs."""
        return np.stack(self.support(), 1).tolist()

    def support(self) -> tuple[np.ndarray, np.ndarray]:
        """The points that every learner sees."""
        if self.points is None:
            return self.source.points(self.shots, self.noise_level)
        x, y = np.array(self.points).reshape(-1, 2).T
        return x, y

    def model_name(self, learner: str) -> str:
        return f"{self.curves.trained_on or self.family}/{learner}"

    def link(self) -> dict[str, str]:
        """The query parameters that restore this scene."""
        fields = self.model_dump(include=_ALWAYS_LINKED) | self.model_dump(exclude_defaults=True)
        return {"v": VERSION} | {name: _write(value) for name, value in fields.items()}

    @classmethod
    def of_episode(cls, benchmark: Benchmark, index: int, learner: str, steps: int) -> Self:
        """One of a benchmark's test episodes."""
        family, episode = CURVE_FAMILIES[benchmark.family.name], benchmark.episode(index)
        task, support = CurveTask(family, episode.task[0], 0), episode.support
        points = np.c_[support.x[support.mask], support.y[support.mask]]
        fields: dict[str, Any] = {"family": family.name, "learners": [learner], "steps": steps}
        if family.normals:  # no few parameters describe its curve
            x = np.linspace(*family.x_range, MAX_POINTS)
            fields["sketch"] = np.c_[x, task.curve(x)].tolist()
        else:
            fields["task"] = list(task.values.items())
        return cls.checked(fields | {"shots": len(points), "points": points.tolist()})

    @classmethod
    def from_link(cls, parameters: Mapping[str, str]) -> Self:
        fields: dict[str, Any] = {
            name: value for name, value in parameters.items() if not name.startswith(_TRACKERS)
        }
        if not fields:
            return cast(Self, OPENING)
        version = fields.pop("v", VERSION)
        if version != VERSION:
            raise FewsightError(f"It has format {version[:20]!r}; this Fewsight reads {VERSION}.")
        for name in _LISTS & set(fields):
            items = [item for item in fields[name].split(",") if item]
            fields[name] = [item.split(":") if ":" in item else item for item in items]
        return cls.checked(fields)


# What a visitor with no link sees. A link that names no family still means `sinusoid`.
OPENING = Scene(family="waves", seed=995)


def _write(value: Any, separator: str = ",") -> str:
    if isinstance(value, tuple):
        return separator.join(_write(item, ":") for item in value)
    return str(int(value) if isinstance(value, bool) else value)
