"""The convolutional conditional neural process."""

import math

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.learners.base import About
from engine.learners.process.conditional import PREDICTED, ConditionalOptions, ConditionalProcess
from engine.networks.mlp import linear, perceptron
from engine.networks.unet import UNet
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Examples
from engine.tasks.family import Family

# The length of the circular grid, in multiples of x's range. With two, the ends of a training
# task do not meet when the convolutions wrap around.
TRAINING_RANGES, PREDICTION_RANGES = 2, 6
LENGTHS = (0.7, 2.0)  # initial length scales, in cells, of the kernels that put points on the grid


class ConvCNPOptions(ConditionalOptions):
    """Adds the depth of the U-Net to the conditional options."""

    levels: int = Field(4, ge=2, le=7, description="U-Net levels; each doubles the grid's cells")


class ConvCNP(ConditionalProcess):
    """Smooths the points onto a grid, runs a U-Net over it, and interpolates at each query."""

    Options = ConvCNPOptions
    options: ConvCNPOptions
    about = About(
        name="convcnp",
        title="Convolutional NP",
        group="Neural process",
        paper="Gordon et al. (2020), Convolutional Conditional Neural Processes",
        idea="Lays the points on a grid and convolves it, so what it learned holds at every x.",
        rule=r"(\mu, \sigma)(x) = \mathrm{CNN}\Big(\sum_{c \in C} (1, y_c)\,"
        r"\psi(\,\cdot - x_c)\Big)(x)",
        use_when="Your curves look alike wherever they are, and you must predict in new places.",
        step=None,
        kinds=("curve",),
        uncertainty=PREDICTED,
        colour="#ABAB51",
        dash="dashdot",
    )

    def __init__(
        self, family: CurveFamily, options: ConvCNPOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        width = options.width
        self.cells = 2 ** (options.levels + 2)  # per range of x, to match the U-Net's reach
        self.log_lengths = nn.Parameter(torch.tensor(LENGTHS).log())
        self.log_reading_length = nn.Parameter(torch.tensor(math.log(LENGTHS[0])))
        self.embed = linear(2 * len(LENGTHS), width, generator)
        self.unet = UNet(width, options.levels, generator)
        self.head = perceptron([width, 2 * width, 3 * options.components], generator)

    @classmethod
    def supports(cls, family: Family) -> bool:
        return super().supports(family) and family.input_shape == (1,)

    def encode(self, support: Examples) -> Tensor:
        size = self.cells * (TRAINING_RANGES if self.training else PREDICTION_RANGES)
        scales = self.log_lengths.exp()[:, None, None]
        bumps = _bump(self._offsets(support.x, size)[:, None] / scales).exp()
        values = torch.cat([torch.ones_like(support.y), support.y], -1) * support.mask[..., None]
        density, total = (bumps.mT @ values[:, None]).unbind(-1)
        channels = torch.cat([density.log1p(), total / (density + 0.01)], 1).mT
        return self.unet(self.embed(channels)) / self.options.levels  # each level adds to the sum

    def decode(self, context: Tensor, x: Tensor) -> Tensor:
        offsets = self._offsets(x, context.shape[1], clamped=True)
        return self.head(_bump(offsets / self.log_reading_length.exp()).softmax(-1) @ context)

    def _offsets(self, x: Tensor, size: int, *, clamped: bool = False) -> Tensor:
        """Return the offset from each of `size` cells to each input: [tasks, points, size].

        Offsets are measured in cells.
        """
        low, high = self.family.x_range
        position = (x - (low + high) / 2) * (self.cells / (high - low)) + size / 2
        if clamped:  # a query beyond the grid reads its last cell
            position = position.clamp(0, size - 1)
        return position - torch.arange(size, device=x.device)


def _bump(distance: Tensor) -> Tensor:
    """Return a Gaussian's logarithm, floored to avoid denormal numbers, which slow a CPU down."""
    return (-0.5 * distance.square()).clamp_min(-30)
