"""A 3×3 convolution whose derivatives, of every order, are ordinary convolutions again.

PyTorch's own second derivative swaps the batch and channel axes and convolves with kernels as
large as the image, one group at a time. Here every order uses the fast first-order kernels.

Images are [examples, groups × inputs, height, width] and kernels [groups × outputs, inputs, 3, 3],
both channels-last. A group is a task.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional


def convolve(images: Tensor, kernels: Tensor) -> Tensor:
    return _Convolve.apply(images, kernels)


def _groups(images: Tensor, kernels: Tensor) -> int:
    return images.shape[1] // kernels.shape[1]


def _backward(slope: Tensor, images: Tensor, kernels: Tensor, wanted: int) -> Tensor:
    """The gradient for the images (0) or the kernels (1); that one lends only its shape."""
    images, kernels = images.to(slope.dtype), kernels.to(slope.dtype)
    mask = [wanted == 0, wanted == 1, False]
    return torch.ops.aten.convolution_backward(
        slope, images, kernels, None, [1, 1], [1, 1], [1, 1], False, [0, 0],
        _groups(images, kernels), mask,
    )[wanted]  # fmt: skip


class _Convolve(Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, kernels: Tensor) -> Tensor:
        ctx.save_for_backward(images, kernels)
        return functional.conv2d(images, kernels, padding=1, groups=_groups(images, kernels))

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (images, kernels), needs = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _ImageSlope.apply(slope, images.detach(), kernels) if needs[0] else None,
            _KernelSlope.apply(slope, images, kernels.detach()) if needs[1] else None,
        )


class _ImageSlope(Function):
    @staticmethod
    def forward(ctx: Any, slope: Tensor, like: Tensor, kernels: Tensor) -> Tensor:
        ctx.save_for_backward(slope, kernels)
        return _backward(slope, like, kernels, 0)

    @staticmethod
    def backward(ctx: Any, images: Tensor) -> tuple[Tensor, None, Tensor]:
        slope, kernels = ctx.saved_tensors
        return (
            convolve(images, kernels.to(images.dtype)),
            None,
            _KernelSlope.apply(slope, images, kernels.detach()),
        )


class _KernelSlope(Function):
    @staticmethod
    def forward(ctx: Any, slope: Tensor, images: Tensor, like: Tensor) -> Tensor:
        ctx.save_for_backward(slope, images)
        return _backward(slope, images, like, 1)

    @staticmethod
    def backward(ctx: Any, kernels: Tensor) -> tuple[Tensor, Tensor | None, None]:
        slope, images = ctx.saved_tensors
        return (
            convolve(images.to(kernels.dtype), kernels),
            _ImageSlope.apply(slope, images.detach(), kernels) if ctx.needs_input_grad[1] else None,
            None,
        )
