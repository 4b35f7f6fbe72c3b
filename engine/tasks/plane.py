"""Classifying points of the plane."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import normalize

from engine.tasks.classes import ClassFamily, Slots, check_ways, deal, distinct
from engine.tasks.episode import Episodes, EpisodeSpec, Examples
from engine.tasks.family import Kind, Parameter, Split
from engine.tasks.spaces import FixedClasses, Space

CELLS = 5  # along each side of the grid that keeps clusters apart
LANES = 10  # concentric bands that keep rings apart
INNERMOST, LANE_WIDTH = 0.5, 0.43
CANDIDATES = 16  # a circle covers at most half the square, so one of these nearly always misses it


@dataclass(frozen=True, kw_only=True)
class PlaneFamily(ClassFamily):
    """Is a family of classification tasks whose inputs are points of the plane."""

    kind: ClassVar[Kind] = "plane"

    input_shape: tuple[int, ...] = (2,)
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def uniform(self, parameter: int, size: tuple[int, ...], generator: torch.Generator) -> Tensor:
        """Draw values uniformly from the range of the parameter at index `parameter`."""
        span = self.parameters[parameter]
        empty = torch.empty(size, device=generator.device)
        return empty.uniform_(span.low, span.high, generator=generator)


@dataclass(frozen=True, kw_only=True)
class DealtPlaneFamily(PlaneFamily):
    """Is a plane family whose episodes assign labels to classes at random, N-way K-shot."""

    def protocols(self) -> dict[str, EpisodeSpec]:
        sizes = ((5, 1), (5, 5), (10, 1), (10, 5))
        return {
            f"{ways}-way {shots}-shot": EpisodeSpec.fixed(shots, 10, ways) for ways, shots in sizes
        }


@dataclass(frozen=True, kw_only=True)
class Clusters(DealtPlaneFamily):
    """Makes each class a tilted Gaussian centred in its own grid cell, which is its id."""

    @property
    def training_classes(self) -> int:
        return CELLS**2

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        check_ways(shape, CELLS**2, self.title)
        ways, device = shape.ways[1], generator.device
        cell = distinct((tasks,), ways, CELLS**2, generator)
        within, turn = torch.rand(2, tasks, ways, 2, generator=generator, device=device)
        place = (torch.stack([cell % CELLS, cell // CELLS], -1) + within) / CELLS
        low, high = self.x_range
        centre = low + (high - low) * (0.1 + 0.8 * place)
        spread = self.uniform(0, (tasks, ways, 2), generator)
        blobs = torch.cat([centre, spread, math.pi * turn[..., :1]], -1)

        def examples(slots: Slots) -> Examples:
            own = blobs.take_along_dim(slots.label[..., None], 1)
            normal = torch.randn(*slots.label.shape, 2, generator=generator, device=device)
            along, across = (normal * own[..., 2:4]).unbind(-1)
            cos, sin = own[..., 4].cos(), own[..., 4].sin()
            offset = torch.stack([along * cos - across * sin, along * sin + across * cos], -1)
            return slots.filled(own[..., :2] + offset)

        support, query = deal(tasks, shape, generator)
        return Episodes(examples(support), examples(query), cell)


@dataclass(frozen=True, kw_only=True)
class Rings(DealtPlaneFamily):
    """Makes each class a ring about the origin in its own lane, which is its id."""

    @property
    def training_classes(self) -> int:
        return LANES

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        check_ways(shape, LANES, self.title)
        ways, device = shape.ways[1], generator.device
        lane = distinct((tasks,), ways, LANES, generator)
        within = 0.25 + 0.5 * torch.rand(tasks, ways, generator=generator, device=device)
        radius = INNERMOST + LANE_WIDTH * (lane + within)
        thickness = self.uniform(0, (tasks, ways), generator)

        def examples(slots: Slots) -> Examples:
            normal = torch.randn(*slots.label.shape, 3, generator=generator, device=device)
            reach = radius.gather(1, slots.label)
            reach = reach + thickness.gather(1, slots.label) * normal[..., 0]
            return slots.filled(reach[..., None] * normalize(normal[..., 1:], dim=-1))

        support, query = deal(tasks, shape, generator)
        return Episodes(examples(support), examples(query), lane)


@dataclass(frozen=True, kw_only=True)
class Circles(PlaneFamily):
    """Asks whether points lie inside a hidden circle. A task is its centre's x and y, and radius.

    Shots and queries count points of both labels. The first support point is inside; any other
    point is inside or outside at even odds.
    """

    space: ClassVar[Space] = FixedClasses()

    labels: tuple[str, ...] = ("outside", "inside")

    @property
    def training_classes(self) -> int:
        return len(self.labels)

    def episodes(
        self, tasks: int, shape: EpisodeSpec, generator: torch.Generator, split: Split = "train"
    ) -> Episodes:
        device = generator.device
        centre = self.uniform(0, (tasks, 1, 2), generator)
        radius = self.uniform(1, (tasks, 1), generator)

        def examples(size: int, counts: Tensor, surely_inside: int) -> Examples:
            area, turn, coin = torch.rand(3, tasks, size, generator=generator, device=device)
            angle = 2 * math.pi * turn
            direction = torch.stack([angle.cos(), angle.sin()], -1)
            within = centre + (radius * area.sqrt())[..., None] * direction
            anywhere = torch.empty(CANDIDATES, tasks, size, 2, device=device)
            anywhere.uniform_(*self.x_range, generator=generator)
            misses = (anywhere - centre).norm(dim=-1) > radius
            beyond = anywhere.take_along_dim(misses.byte().argmax(0)[None, ..., None], 0)[0]
            position = torch.arange(size, device=device)
            chosen = (coin < 0.5) | (position < surely_inside)
            inside = chosen | ~misses.any(0)
            y = torch.stack([~inside, inside], -1).float()
            return Examples(within.where(chosen[..., None], beyond), y, position < counts[:, None])

        shots, queries = shape.counts(tasks, generator)
        support, query = examples(shape.shots[1], shots, 1), examples(shape.queries[1], queries, 0)
        return Episodes(support, query, torch.cat([centre[:, 0], radius], 1))

    def protocols(self) -> dict[str, EpisodeSpec]:
        return {
            "1 positive": EpisodeSpec.fixed(1, queries=40, ways=2),
            "10 points": EpisodeSpec.fixed(10, queries=40, ways=2),
        }


CLUSTERS = Clusters(
    name="clusters",
    title="Clusters",
    description="Each class is a Gaussian cloud of unknown place, size and tilt.",
    parameters=(Parameter("spread", "Spread", 0.2, 0.8, positive=True),),
    x_range=(-5.0, 5.0),
    y_range=(-5.0, 5.0),
)

RINGS = Rings(
    name="rings",
    title="Rings",
    description="Each class is a ring about the middle. A learner must know from earlier tasks "
    "that only the radius counts.",
    parameters=(Parameter("thickness", "Thickness", 0.04, 0.12, positive=True),),
    x_range=(-5.0, 5.0),
    y_range=(-5.0, 5.0),
)

CIRCLES = Circles(
    name="circles",
    title="Hidden circle",
    description="Inside or outside a hidden circle. One point inside it leaves its place and size "
    "open (Finn et al., 2018).",
    parameters=(
        Parameter("centre", "Centre", 1.0, 4.0),
        Parameter("radius", "Radius", 0.1, 2.0, positive=True),
    ),
    x_range=(0.0, 5.0),
    y_range=(0.0, 5.0),
)
