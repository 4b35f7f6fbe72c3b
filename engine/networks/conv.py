"""Conv4, the usual small network of few-shot image benchmarks."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from engine.errors import FewsightError
from engine.networks.base import Network, Weights
from engine.networks.convolution import by_task, convolve, grouped, side_by_side
from engine.networks.normalisation import Moments, by_image
from engine.networks.pooling import biased, max_pool
from engine.settings import Settings, unset
from engine.tasks.classes import MOST_WAYS
from engine.tasks.episode import Examples

BLOCKS = ("block0", "block1", "block2", "block3")

Filters = Annotated[int, Field(ge=1, le=256)]


class ConvSettings(Settings):
    """Describes a Conv4's blocks, normalisation, readout and head."""

    kind: Literal["conv"] = "conv"
    channels: Filters | tuple[Filters, Filters, Filters, Filters] = Field(
        (32, 64, 96, 128), description="Filters in each block"
    )
    patch: int = Field(1, ge=1, le=4, description="Squares of this side are read as one pixel")
    strided: int = Field(1, ge=0, le=4, description="First blocks that stride, and do not pool")
    cells: int = Field(1, ge=1, le=8, description="The last block pools to about this side")
    normalisation: Literal["image", "support"] = Field(
        "image", description="Whose statistics normalise an image: its own, or the support set's"
    )
    readout: Literal["unit", "flat", "mean"] = Field(
        "unit", description="The last map at unit length or, after a ReLU, whole or averaged"
    )
    ways: int | None = Field(
        None, ge=2, le=MOST_WAYS, exclude_if=unset, description="Classes with a head of their own"
    )
    output_gain: float = Field(8.0, gt=0, description="Logits are multiplied by this")


def block_weights(
    inputs: int, filters: int | Sequence[int], generator: torch.Generator
) -> nn.ParameterDict:
    """Return random kernels [outputs, 3, 3, inputs] and zero biases for the four blocks."""
    weights = nn.ParameterDict()
    filters = (filters,) * len(BLOCKS) if isinstance(filters, int) else filters
    for block, channels in zip(BLOCKS, filters, strict=True):
        kernels = torch.randn(channels, 3, 3, inputs, generator=generator)
        weights[f"{block}_weight"] = kernels * math.sqrt(1 / (9 * inputs))
        weights[f"{block}_bias"] = torch.zeros(channels)
        inputs = channels
    return weights


class Conv4(Network):
    """Stacks four blocks of 3×3 convolution, downsampling, normalisation, a bias and ReLU.

    Every weight adapts. Unless `ways` gives each class a random column, the head starts at zero,
    and so suits any number of classes.
    """

    def __init__(
        self, settings: ConvSettings, input_shape: tuple[int, ...], generator: torch.Generator
    ) -> None:
        super().__init__()
        self.settings, self.ways, self.blank_head = settings, settings.ways, not settings.ways
        self.reads_support = settings.normalisation == "support"
        (side, _, inputs), patch = input_shape, settings.patch
        self.initial = block_weights(inputs * patch**2, settings.channels, generator)
        if side % patch:
            raise FewsightError(f"Patches of {patch} pixels do not tile an image of {side}.")
        side //= patch
        self.windows: list[int] = []  # 1 where a block does not pool
        for index, block in enumerate(BLOCKS):
            window = max(side // settings.cells, 1) if block == BLOCKS[-1] else min(side, 2)
            self.windows.append(1 if index < settings.strided else window)
            side = math.ceil(side / 2) if index < settings.strided else side // window
        self.width = len(self.initial["block3_bias"]) * (
            1 if settings.readout == "mean" else side**2
        )
        if settings.ways:
            columns = torch.randn(self.width, settings.ways, generator=generator)
            self.initial["head_weight"] = columns / math.sqrt(self.width) / settings.output_gain
            self.initial["head_bias"] = torch.zeros(1, settings.ways)
        else:
            self.initial["head_weight"] = nn.Parameter(torch.zeros(self.width, 1), False)

    def features(self, weights: Weights, x: Tensor, support: Examples | None = None) -> Tensor:
        if not self.reads_support:
            return self._features(weights, x)
        assert support is not None
        moments: dict[str, Moments] = {}
        own = self._features(weights, support.x, moments, support.mask)
        return own if x is support.x else self._features(weights, x, moments)

    def pretraining_features(self, weights: Weights, x: Tensor) -> Tensor:
        batch = Examples(x, x, x.new_ones(x.shape[:2], dtype=torch.bool))
        return self.features(weights, x, batch)

    def _features(
        self,
        weights: Weights,
        x: Tensor,
        moments: dict[str, Moments] | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """Return the features, normalised by each block's `moments` if given, or else by image.

        With a `mask`, first measure the moments on x and store them in `moments`.
        """
        settings, tasks, dtype = self.settings, len(x), weights["head_weight"].dtype
        maps = side_by_side(x, dtype)
        if settings.patch > 1:  # patches keep every pixel, yet spare all blocks most of their work
            maps = functional.pixel_unshuffle(maps, settings.patch)
        for index, (block, window) in enumerate(zip(BLOCKS, self.windows, strict=True)):
            stride = 2 if index < settings.strided else 1
            maps = convolve(maps, grouped(weights[f"{block}_weight"]), stride)
            if moments is not None and mask is not None:
                moments[block] = Moments.of(maps, mask)
            # A positive scale keeps each window's maximum, so only the pooled map needs it.
            maps = max_pool(maps, window)
            maps = by_image(maps, tasks) if moments is None else moments[block].applied(maps)
            rectify = block != BLOCKS[-1] or settings.readout != "unit"
            maps = biased(maps, weights[f"{block}_bias"].flatten(), rectify=rectify)
        cells = by_task(maps, tasks).to(dtype)
        features = cells.mean((2, 3)) if settings.readout == "mean" else cells.flatten(2)
        return functional.normalize(features, dim=-1) if settings.readout == "unit" else features

    def head(self, weights: Weights, features: Tensor) -> Tensor:
        logits = features @ weights["head_weight"] * self.settings.output_gain
        return logits + weights["head_bias"] if self.ways else logits
