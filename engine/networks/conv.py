"""Conv4, the usual small network of few-shot image benchmarks."""

import math
from collections.abc import Callable
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from engine.networks.base import Network, Weights
from engine.networks.convolution import convolve
from engine.settings import Settings

BLOCKS = ("block0", "block1", "block2", "block3")
EPSILON = 1e-5


class ConvSettings(Settings):
    kind: Literal["conv4"] = "conv4"
    channels: int = Field(64, ge=1, le=256, description="Filters in each block")
    cells: int = Field(2, ge=1, le=8, description="The last feature map's side, at most")
    output_gain: float = Field(32.0, gt=0, description="Logits are multiplied by this")


class Conv4(Network):
    """Four blocks of 3×3 convolution, max-pooling, normalisation and ReLU; the last has no ReLU.

    Pooling comes first so that the rest touches a quarter of the numbers. Features have unit
    length and the head starts at zero, so one gradient step makes it a cosine classifier.
    Kernels and biases adapt; the normalisation's gains and statistics do not.
    """

    def __init__(
        self, settings: ConvSettings, input_shape: tuple[int, ...], generator: torch.Generator
    ) -> None:
        super().__init__()
        self.settings = settings
        side, _, inputs = input_shape
        channels = settings.channels
        self.initial, self.gains = nn.ParameterDict(), nn.ParameterDict()
        for block in BLOCKS:
            kernels = torch.randn(channels, 3, 3, inputs, generator=generator)
            self.initial[f"{block}_weight"] = kernels * math.sqrt(1 / (9 * inputs))
            self.initial[f"{block}_bias"] = torch.zeros(channels)
            self.gains[block] = torch.ones(channels)
            inputs = channels
        self.means = nn.Buffer(torch.zeros(len(BLOCKS), channels))
        self.variances = nn.Buffer(torch.ones(len(BLOCKS), channels))
        side = math.ceil(side / 8)
        self.windows = (2, 2, 2, math.ceil(side / settings.cells))
        self.width = channels * math.ceil(side / self.windows[-1]) ** 2
        self.initial["head_weight"] = nn.Parameter(torch.zeros(self.width, 1), requires_grad=False)

    def features(self, weights: Weights, x: Tensor) -> Tensor:
        return self._blocks(weights, x, self._stored_norm)

    def pretraining_features(self, weights: Weights, x: Tensor) -> Tensor:
        return self._blocks(weights, x, self._batch_norm)

    def _blocks(
        self, weights: Weights, x: Tensor, norm: Callable[[Tensor, int, Tensor], Tensor]
    ) -> Tensor:
        tasks, examples = x.shape[:2]
        dtype = self.means.dtype
        # Tasks stand side by side as groups of channels: [examples, tasks × channels, H, W].
        hidden = (x.permute(1, 2, 3, 0, 4).flatten(3).to(dtype) / 255).permute(0, 3, 1, 2)
        for index, block in enumerate(BLOCKS):
            kernels = weights[f"{block}_weight"].flatten(0, 1).permute(0, 3, 1, 2)
            hidden = convolve(hidden.relu() if index else hidden, kernels)
            hidden = functional.max_pool2d(hidden, self.windows[index], ceil_mode=True)
            hidden = norm(hidden, index, weights[f"{block}_bias"])
        maps = hidden.unflatten(1, (tasks, -1)).permute(1, 0, 3, 4, 2)
        return functional.normalize(maps.reshape(tasks, examples, self.width).to(dtype), dim=-1)

    def _batch_norm(self, hidden: Tensor, index: int, bias: Tensor) -> Tensor:
        # The running statistics are updated in place, where autograd must not see it.
        statistics = self.means[index].data, self.variances[index].data
        gain = self.gains[BLOCKS[index]]
        return functional.batch_norm(hidden, *statistics, gain, bias[0], training=True, eps=EPSILON)

    def _stored_norm(self, hidden: Tensor, index: int, bias: Tensor) -> Tensor:
        scale = self.gains[BLOCKS[index]] * (self.variances[index] + EPSILON).rsqrt()
        pair = torch.stack([bias - self.means[index] * scale, scale.expand_as(bias)])
        shift, scale = pair.view(2, -1, 1, 1).to(hidden.dtype)
        return hidden * scale + shift

    def head(self, weights: Weights, features: Tensor) -> Tensor:
        return features @ weights["head_weight"] * self.settings.output_gain
