"""Curves that are a weighted sum of one or two fixed functions: sines and lines.

Each form also states the density of its weights, from which the Bayes reference integrates.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

from engine.tasks.curves import CurveFamily
from engine.tasks.family import Parameter


class Form(ABC):
    """Is a kind of curve: a weighted sum of basis functions, with weights set by parameters."""

    parameters: tuple[str, ...]

    @abstractmethod
    def basis(self, x: Tensor) -> Tensor:
        """Evaluate the basis functions at `x`: [..., points, weights]."""

    def weights(self, values: Tensor) -> Tensor:
        """Return the basis functions' weights for parameter values [..., parameters]."""
        return values

    def density(self, weights: Tensor, ranges: list[Parameter]) -> Tensor:
        """Return the prior density of `weights` [..., weights] when the parameters are uniform."""
        inside = [
            ((p.low <= value) & (value <= p.high)) / (p.high - p.low)
            for p, value in zip(ranges, weights.unbind(-1), strict=True)
        ]
        return torch.stack(inside).prod(0)


class Line(Form):
    """Is the straight line slope · x + intercept."""

    parameters = ("slope", "intercept")

    def basis(self, x: Tensor) -> Tensor:
        return torch.stack([x, torch.ones_like(x)], -1)


class ScaledSine(Form):
    """Is the curve a sin x, whose only unknown is the amplitude a."""

    parameters = ("amplitude",)

    def basis(self, x: Tensor) -> Tensor:
        return x.sin()[..., None]


class Sine(Form):
    """Is the curve A sin(x − φ), written as (A cos φ) sin x + (A sin φ) (−cos x)."""

    parameters = ("amplitude", "phase")

    def basis(self, x: Tensor) -> Tensor:
        return torch.stack([x.sin(), -x.cos()], -1)

    def weights(self, values: Tensor) -> Tensor:
        amplitude, phase = values.unbind(-1)
        return torch.stack([amplitude * phase.cos(), amplitude * phase.sin()], -1)

    def density(self, weights: Tensor, ranges: list[Parameter]) -> Tensor:
        amplitude, start = weights.norm(dim=-1), ranges[1].low
        phase = (torch.atan2(weights[..., 1], weights[..., 0]) - start) % (2 * math.pi) + start
        # Polar coordinates: the same probability is spread over a longer arc further out.
        return super().density(torch.stack([amplitude, phase], -1), ranges) / amplitude


@dataclass(frozen=True, kw_only=True)
class LinearFamily(CurveFamily):
    """Draws curves of the given forms. With several, the first parameter picks one uniformly."""

    forms: tuple[Form, ...]

    def columns(self, form: Form) -> list[int]:
        """Return the indices of a form's parameters in a task's vector."""
        names = [parameter.name for parameter in self.parameters]
        return [names.index(name) for name in form.parameters]

    def curve(self, task: Tensor, x: Tensor) -> Tensor:
        total = torch.zeros_like(x)
        for index, form in enumerate(self.forms):
            values = torch.stack([task[..., column] for column in self.columns(form)], -1)
            y = (form.basis(x) * form.weights(values).unsqueeze(-2)).sum(-1)
            total = torch.where(task[..., :1] == index, y, total) if index else y
        return total


SINE_RANGES = (
    Parameter("amplitude", "Amplitude", 0.1, 5.0, positive=True),
    Parameter("phase", "Phase", 0.0, math.pi),
)

SINUSOID = LinearFamily(
    name="sinusoid",
    title="Sine waves",
    description="A sin(x − φ) with unknown amplitude and phase (Finn et al., 2017).",
    parameters=SINE_RANGES,
    forms=(Sine(),),
)

# Its tallest curves pass the chart's edges, so any point on the chart lies on many of them. Any few
# points, however wild, could come from its noisiest tasks.
WAVES = LinearFamily(
    name="waves",
    title="Any sine wave",
    description="A sin(x − φ) with every phase, so that any click makes sense. Some tasks are "
    "noisy and a few very noisy, which accounts for most of any error on the Leaderboard.",
    parameters=(
        Parameter("amplitude", "Amplitude", 0.1, 6.5, positive=True),
        Parameter("phase", "Phase", 0.0, 2 * math.pi),
    ),
    forms=(Sine(),),
    other_noise=((0.1, 0.15), (0.3, 0.15), (1.0, 0.1), (5.0, 0.05)),
)

AMPLITUDE = LinearFamily(
    name="amplitude",
    title="Scaled sine",
    description="a sin x: one unknown number, so a single point can settle the curve.",
    parameters=(Parameter("amplitude", "Amplitude", -2.0, 2.0),),
    forms=(ScaledSine(),),
    y_range=(-3.0, 3.0),
)

SINE_LINE = LinearFamily(
    name="sine-line",
    title="Sine or line",
    description="A noisy sine wave or a noisy straight line, at even odds (Finn et al., 2018).",
    parameters=(
        Parameter("form", "Form", 0, 1, options=("Sine", "Line")),
        *SINE_RANGES,
        Parameter("slope", "Slope", -3.0, 3.0),
        Parameter("intercept", "Intercept", -3.0, 3.0),
    ),
    forms=(Sine(), Line()),
    y_range=(-15.0, 15.0),
    noise=0.3,
)
