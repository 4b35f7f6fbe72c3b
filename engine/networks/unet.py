"""A one-dimensional U-Net with circular padding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from engine.networks.mlp import linear

KERNEL = 5


class RingConvolution(nn.Module):
    """Is a circular convolution over [tasks, cells, channels], so no edge reveals a position."""

    def __init__(self, inputs: int, outputs: int, stride: int, generator: torch.Generator) -> None:
        super().__init__()
        self.stride = stride
        self.mix = linear(inputs * KERNEL, outputs, generator)

    def forward(self, cells: Tensor) -> Tensor:
        """Return the convolved cells: [tasks, cells / stride, outputs]."""
        reach = KERNEL // 2
        ring = torch.cat([cells[:, -reach:], cells, cells[:, :reach]], 1)
        return self.mix(ring.unfold(1, KERNEL, self.stride).mT.flatten(2).contiguous())


class UNet(nn.Module):
    """Is a U-Net on a circular grid, which halves at each level.

    Its receptive field reaches about 2 ** (levels + 2) cells to each side.
    """

    def __init__(self, width: int, levels: int, generator: torch.Generator) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            RingConvolution(width, width, 2, generator) for _ in range(levels)
        )
        # To upsample, each outputs twice the channels, which are reshaped into twice the cells.
        self.up = nn.ModuleList(
            RingConvolution(width, 2 * width, 1, generator) for _ in range(levels)
        )

    def forward(self, cells: Tensor) -> Tensor:
        """Map [tasks, cells, width] to features of the same shape."""
        skips = []
        for down in self.down:
            skips.append(cells)
            cells = silu(down(cells))
        for up, skip in zip(self.up, reversed(skips), strict=True):
            cells = skip + silu(up(cells)).reshape(skip.shape)
        return cells
