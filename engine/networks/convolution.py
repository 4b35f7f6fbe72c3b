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


def side_by_side(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Lay out uint8 images [tasks, examples, height, width, channels] with a group per task.

    Pixels are scaled to the range from 0 to 1.
    """
    # With one channel the strides would be ambiguous, and the slower layout would be chosen.
    pixels = x.permute(1, 0, 4, 2, 3).flatten(1, 2)
    return pixels.to(dtype, copy=True, memory_format=torch.channels_last).div_(255)


def by_task(maps: Tensor, tasks: int) -> Tensor:
    """Undo the layout of `side_by_side`, giving [tasks, examples, height, width, channels]."""
    return maps.unflatten(1, (tasks, -1)).permute(1, 0, 3, 4, 2)


def grouped(kernels: Tensor) -> Tensor:
    """View [tasks, outputs, 3, 3, inputs] as one channels-last kernel with a group per task."""
    return kernels.flatten(0, 1).permute(0, 3, 1, 2)


def convolve(images: Tensor, kernels: Tensor, stride: int = 1) -> Tensor:
    """Convolve each task's images with its own 3×3 kernels, with one pixel of zero padding."""
    return _Convolve.apply(images, kernels, stride)


def _groups(images: Tensor, kernels: Tensor) -> int:
    return images.shape[1] // kernels.shape[1]


def _backward(grad: Tensor, images: Tensor, kernels: Tensor, stride: int, wanted: int) -> Tensor:
    """Return the gradient for the images (`wanted` is 0) or the kernels (1).

    Of the tensor whose gradient is wanted, only the shape is used.
    """
    images, kernels = images.to(grad.dtype), kernels.to(grad.dtype)
    mask = [wanted == 0, wanted == 1, False]
    return torch.ops.aten.convolution_backward(
        grad, images, kernels, None, [stride, stride], [1, 1], [1, 1], False, [0, 0],
        _groups(images, kernels), mask,
    )[wanted]  # fmt: skip


class _Convolve(Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, kernels: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(images, kernels)
        ctx.stride = stride
        return functional.conv2d(images, kernels, None, stride, 1, 1, _groups(images, kernels))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (images, kernels), needs, stride = ctx.saved_tensors, ctx.needs_input_grad, ctx.stride
        return (
            _ImageGrad.apply(grad, images.detach(), kernels, stride) if needs[0] else None,
            _KernelGrad.apply(grad, images, kernels.detach(), stride) if needs[1] else None,
            None,
        )


class _ImageGrad(Function):
    @staticmethod
    def forward(ctx: Any, grad: Tensor, like: Tensor, kernels: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(grad, kernels)
        ctx.stride = stride
        return _backward(grad, like, kernels, stride, 0)

    @staticmethod
    def backward(ctx: Any, images: Tensor) -> tuple[Tensor | None, ...]:
        grad, kernels = ctx.saved_tensors
        return (
            convolve(images, kernels.to(images.dtype), ctx.stride),
            None,
            _KernelGrad.apply(grad, images, kernels.detach(), ctx.stride),
            None,
        )


class _KernelGrad(Function):
    @staticmethod
    def forward(ctx: Any, grad: Tensor, images: Tensor, like: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(grad, images)
        ctx.stride = stride
        return _backward(grad, images, like, stride, 1)

    @staticmethod
    def backward(ctx: Any, kernels: Tensor) -> tuple[Tensor | None, ...]:
        (grad, images), needs, stride = ctx.saved_tensors, ctx.needs_input_grad, ctx.stride
        return (
            convolve(images.to(kernels.dtype), kernels, stride),
            _ImageGrad.apply(grad, images.detach(), kernels, stride) if needs[1] else None,
            None,
            None,
        )
