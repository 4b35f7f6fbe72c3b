"""Curves drawn from Gaussian processes.

A draw is a Fourier series with normal coefficients, not a Cholesky sample at fixed inputs. So it
can be read at any x, it deforms smoothly with its length scale, and drawing never waits for a GPU.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

from engine.tasks.curves import CurveFamily
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import Parameter


@dataclass(frozen=True, kw_only=True)
class GaussianFamily(CurveFamily):
    """Draws curves from a Gaussian process with a stationary kernel.

    The first parameter is the curves' scale; the others are the kernel's hyperparameters, which
    methods take as `shape`.
    """

    x_range: tuple[float, float] = (-2.0, 2.0)
    y_range: tuple[float, float] = (-2.5, 2.5)
    noise: float = 0.02
    parameters: tuple[Parameter, ...] = (
        Parameter("scale", "Scale", 0.1, 1.0, positive=True),
        Parameter("length", "Length scale", 0.1, 0.6, positive=True),
    )

    @abstractmethod
    def correlation(self, shape: Tensor, distance: Tensor) -> Tensor:
        """Return the kernel at scale 1 for `shape` [..., P] at distances [..., rows, columns]."""

    @abstractmethod
    def spectrum(self, shape: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        """Return the frequency and the relative power of each term of the series: [..., terms]."""

    def curve(self, task: Tensor, x: Tensor) -> Tensor:
        count = len(self.parameters)
        index = torch.arange(self.normals // 2, device=x.device, dtype=x.dtype)
        frequencies, power = self.spectrum(task[..., 1:count], index)
        size = task[..., :1] * (power / power.sum(-1, keepdim=True)).sqrt()
        first, second = task[..., count:].chunk(2, -1)
        # a cos t + b sin t as one shifted cosine halves the trigonometry.
        angles = x[..., None] * frequencies.unsqueeze(-2) - second.atan2(first).unsqueeze(-2)
        return (angles.cos() @ (size * first.hypot(second))[..., None])[..., 0]

    def protocols(self) -> dict[str, EpisodeSpec]:
        published = EpisodeSpec(shots=(3, 46), queries=(3, 46), most=49)  # Lee et al. (2020)
        return {"3 to 46 shots": published} | ({} if self.trained_on else super().protocols())

    def frequencies(self, shape: Tensor, index: Tensor, reach: float) -> Tensor:
        """Return evenly spaced angular frequencies, at the midpoints of their bins.

        The spacing makes the series repeat only `reach` of the longest length scales past x's
        range.
        """
        period = self.x_range[1] - self.x_range[0] + reach * self.parameters[1].high
        return (index + 0.5) * (2 * math.pi / period)


@dataclass(frozen=True, kw_only=True)
class RadialFamily(GaussianFamily):
    """Draws curves with the RBF (squared exponential) kernel."""

    normals: int = 160

    def correlation(self, shape: Tensor, distance: Tensor) -> Tensor:
        return (-0.5 * (distance / shape[..., 0, None, None]).square()).exp()

    def spectrum(self, shape: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        frequencies = self.frequencies(shape, index, reach=6)
        return frequencies, (-0.5 * (frequencies * shape).square()).clamp_min(-60).exp()


@dataclass(frozen=True, kw_only=True)
class MaternFamily(GaussianFamily):
    """Draws curves with the Matérn 5/2 kernel, whose slowly falling spectrum needs more terms."""

    normals: int = 512

    def correlation(self, shape: Tensor, distance: Tensor) -> Tensor:
        a = math.sqrt(5) * distance / shape[..., 0, None, None]
        return (1 + a + a.square() / 3) * (-a).exp()

    def spectrum(self, shape: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        frequencies = self.frequencies(shape, index, reach=8)
        return frequencies, (5 + (frequencies * shape).square()) ** -3


@dataclass(frozen=True, kw_only=True)
class PeriodicFamily(GaussianFamily):
    """Draws curves with the periodic (exp-sine-squared) kernel."""

    normals: int = 128
    parameters: tuple[Parameter, ...] = (
        *GaussianFamily.parameters,
        Parameter("period", "Period", 0.1, 0.5, positive=True),
    )

    def correlation(self, shape: Tensor, distance: Tensor) -> Tensor:
        length, period = shape[..., None, None].unbind(-3)
        return (-2 * ((math.pi * distance / period).sin() / length).square()).exp()

    def spectrum(self, shape: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        """Return the period's harmonics, with the kernel's cosine coefficients as their power."""
        period = shape[..., 1:]
        turns = (index + 0.5) / (2 * len(index))  # midpoints of half a period
        kernel = self.correlation(shape, (period * turns).unsqueeze(-2))[..., 0, :]
        power = kernel @ (2 * math.pi * turns[:, None] * index).cos()
        return 2 * math.pi * index / period, power.clamp_min(0) * (1 + (index > 0))


GP_RBF = RadialFamily(
    name="gp-rbf",
    title="Smooth random curves",
    description="Draws from a Gaussian process with an RBF kernel of unknown length and scale "
    "(the benchmark of Lee et al., 2020).",
)

GP_MATERN = MaternFamily(
    name="gp-matern",
    title="Rough random curves",
    description="Draws with a Matérn 5/2 kernel: rougher than any that the models were trained on.",
    trained_on=GP_RBF.name,
)

GP_PERIODIC = PeriodicFamily(
    name="gp-periodic",
    title="Periodic random curves",
    description="Draws with a periodic kernel: a pattern that the models have never met.",
    trained_on=GP_RBF.name,
)
