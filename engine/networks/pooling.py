"""Max-pooling, a shift and a ReLU as one operation, with a lean second derivative.

Once it is known which numbers pass, the operation is linear. PyTorch's own operators still send a
full-sized tensor of zeros back through each of its parts; detaching what they read stops that.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional


def pool(images: Tensor, shift: Tensor, window: int, rectify: bool) -> Tensor:
    """`images` is [examples, channels, height, width] and `shift` is [channels]."""
    return _Pool.apply(images, shift.to(images.dtype), window, rectify)


class _Pool(Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, shift: Tensor, window: int, rectify: bool) -> Tensor:
        pooled, winners = functional.max_pool2d(images, window, ceil_mode=True, return_indices=True)
        pooled += shift[:, None, None]
        if rectify:
            pooled.relu_()
        ctx.save_for_backward(images, winners, pooled)
        ctx.window, ctx.rectify = [window, window], rectify
        return pooled

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor, Tensor, None, None]:
        images, winners, pooled = (saved.detach() for saved in ctx.saved_tensors)
        if ctx.rectify:
            slope = torch.ops.aten.threshold_backward(slope, pooled, 0)
        spread = torch.ops.aten.max_pool2d_with_indices_backward(
            slope, images, ctx.window, ctx.window, [0, 0], [1, 1], True, winners
        )
        return spread, slope.sum((0, 2, 3)), None, None
