"""Max-pooling, and a bias with a ReLU, each with a cheap second derivative.

Once it is known which values pass through, both are linear. PyTorch's own operators still
backpropagate a full-sized tensor of zeros through each of them; detaching the saved tensors
prevents that.

Maps are [examples, channels, height, width].
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional


def max_pool(maps: Tensor, window: int, *, ceil: bool = False) -> Tensor:
    """Max-pool over square windows. With `ceil`, partial windows are pooled too, not dropped."""
    return _MaxPool.apply(maps, window, ceil) if window > 1 else maps


def biased(maps: Tensor, bias: Tensor, *, rectify: bool) -> Tensor:
    """Add `bias` [channels] and, if asked, apply a ReLU."""
    return _Biased.apply(maps, bias.to(maps.dtype), rectify)


class _MaxPool(Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, window: int, ceil: bool) -> Tensor:
        pooled, winners = functional.max_pool2d(maps, window, ceil_mode=ceil, return_indices=True)
        ctx.save_for_backward(maps, winners)
        ctx.window, ctx.ceil = [window, window], ceil
        return pooled

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        maps, winners = ctx.saved_tensors
        spread = torch.ops.aten.max_pool2d_with_indices_backward(
            grad, maps.detach(), ctx.window, ctx.window, [0, 0], [1, 1], ctx.ceil, winners
        )
        return spread, None, None


class _Biased(Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, bias: Tensor, rectify: bool) -> Tensor:
        result = maps + bias[:, None, None]
        ctx.save_for_backward(result.relu_() if rectify else None)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        [rectified] = ctx.saved_tensors
        if rectified is not None:
            grad = torch.ops.aten.threshold_backward(grad, rectified.detach(), 0)
        return grad, grad.sum((0, 2, 3)), None
