"""The Conv4 of the pretrained track, which normalises by statistics stored in pretraining."""

import math
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from engine.errors import FewsightError
from engine.networks.base import Network, Weights
from engine.networks.conv import BLOCKS, Filters, block_weights
from engine.networks.convolution import by_task, convolve, grouped, side_by_side
from engine.networks.normalisation import EPSILON
from engine.networks.pooling import biased, max_pool
from engine.settings import Settings, unset
from engine.tasks.episode import Examples


class StoredConvSettings(Settings):
    """Describes a Conv4 with stored statistics: its blocks, its input and its output gain."""

    kind: Literal["conv4"] = "conv4"
    channels: Filters | tuple[Filters, Filters, Filters, Filters] = Field(
        64, description="Filters in each block"
    )
    patch: int | None = Field(
        None, ge=2, le=4, exclude_if=unset, description="Squares of this side are read as one pixel"
    )
    side: int | None = Field(None, ge=16, le=84, description="Images are first resized to this")
    cells: int = Field(2, ge=1, le=8, description="The last feature map's side, at most")
    mirrored: bool = Field(False, exclude_if=unset, description="Average with the mirror image")
    output_gain: float = Field(32.0, gt=0, description="Logits are multiplied by this")


class StoredConv4(Network):
    """Stacks four blocks of 3×3 convolution, max-pooling, normalisation and ReLU.

    The last block has no ReLU. Pooling comes first so that the rest touches a quarter of the
    numbers. Features have unit length and the head starts at zero, so one gradient step makes it a
    cosine classifier. Kernels and biases adapt; the normalisation's gains and statistics do not.
    """

    blank_head = True

    def __init__(
        self,
        settings: StoredConvSettings,
        input_shape: tuple[int, ...],
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.settings = settings
        side, _, inputs = input_shape
        side, patch = settings.side or side, settings.patch or 1
        if side % patch:
            raise FewsightError(f"Patches of {patch} pixels do not tile an image of {side}.")
        side, inputs = side // patch, inputs * patch**2
        self.initial = block_weights(inputs, settings.channels, generator)
        self.filters = [len(self.initial[f"{block}_bias"]) for block in BLOCKS]
        rows = (len(BLOCKS), max(self.filters))  # a narrower block uses the start of its row
        # Only their absolute values are used, so that scaling commutes with max-pooling.
        self.gains = nn.Parameter(torch.ones(rows))
        self.means = nn.Buffer(torch.zeros(rows))
        self.variances = nn.Buffer(torch.ones(rows))
        side = math.ceil(side / 8)
        self.windows = (2, 2, 2, math.ceil(side / settings.cells))
        self.width = self.filters[-1] * math.ceil(side / self.windows[-1]) ** 2
        self.initial["head_weight"] = nn.Parameter(torch.zeros(self.width, 1), requires_grad=False)

    def features(self, weights: Weights, x: Tensor, support: Examples | None = None) -> Tensor:
        features = self._one_view(weights, x)
        if self.settings.mirrored:
            return functional.normalize(features + self._one_view(weights, x.flip(3)), dim=-1)
        return features

    def _one_view(self, weights: Weights, x: Tensor) -> Tensor:
        hidden = self._side_by_side(x)
        # Stored statistics fold into the kernels, which are smaller than the feature maps.
        scales = self.gains.abs() * (self.variances + EPSILON).rsqrt()
        for index, (block, window) in enumerate(zip(BLOCKS, self.windows, strict=True)):
            own = index, slice(self.filters[index])
            scale, mean = scales[own], self.means[own]
            hidden = convolve(hidden, grouped(weights[f"{block}_weight"] * scale.view(-1, 1, 1, 1)))
            shift = weights[f"{block}_bias"] - mean * scale
            hidden = max_pool(hidden, window, ceil=True)
            hidden = biased(hidden, shift.flatten(), rectify=block != BLOCKS[-1])
        return self._unit_vectors(hidden, len(x))

    def pretraining_features(self, weights: Weights, x: Tensor) -> Tensor:
        hidden = self._side_by_side(x)
        for index, block in enumerate(BLOCKS):
            hidden = convolve(
                hidden.relu() if index else hidden, grouped(weights[f"{block}_weight"])
            )
            hidden = functional.max_pool2d(hidden, self.windows[index], ceil_mode=True)
            own = index, slice(self.filters[index])
            # The running statistics are updated in place, where autograd must not see it.
            statistics = self.means[own].data, self.variances[own].data
            affine = self.gains[own].abs(), weights[f"{block}_bias"][0]
            hidden = functional.batch_norm(hidden, *statistics, *affine, training=True, eps=EPSILON)
        return self._unit_vectors(hidden, len(x))

    def head(self, weights: Weights, features: Tensor) -> Tensor:
        return features @ weights["head_weight"] * self.settings.output_gain

    def _side_by_side(self, x: Tensor) -> Tensor:
        """Resize and patch the images as set: [examples, tasks × channels, height, width]."""
        pixels, side = side_by_side(x, self.means.dtype), self.settings.side
        pixels = functional.interpolate(pixels, side, mode="area") if side else pixels
        # Patches keep every pixel, yet spare all blocks most of their work.
        patch = self.settings.patch
        return functional.pixel_unshuffle(pixels, patch) if patch else pixels

    def _unit_vectors(self, hidden: Tensor, tasks: int) -> Tensor:
        return functional.normalize(by_task(hidden, tasks).flatten(2).to(self.means.dtype), dim=-1)
