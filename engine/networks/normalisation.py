"""Normalising feature maps without letting one query see another.

Maps are [examples, tasks × channels, height, width], channels-last.
"""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.autograd import Function

EPSILON = 1e-5


def by_image(maps: Tensor, tasks: int) -> Tensor:
    """Give each image's map a mean of 0 and a variance of 1: layer normalisation."""
    return _Standardise.apply(_laid_out(maps), tasks)


class Moments(NamedTuple):
    """Holds the statistics of batch normalisation, each [tasks × channels, 1, 1]."""

    mean: Tensor
    scale: Tensor  # one over the standard deviation

    @classmethod
    def of(cls, maps: Tensor, mask: Tensor) -> Self:
        """Measure the statistics over the examples where `mask` [tasks, examples] is true."""
        counted = mask.T.repeat_interleave(maps.shape[1] // len(mask), 1)
        counted = counted.to(torch.promote_types(maps.dtype, torch.float32))
        shares = counted / counted.sum(0).clamp_min(1)
        pixels = maps.movedim(1, -1).flatten(1, 2)
        mean, square = ((each.mean(1) * shares).sum(0) for each in (pixels, pixels * pixels))
        scale = ((square - mean.square()).clamp_min(0) + EPSILON).rsqrt()
        return cls(*(each.to(maps.dtype)[:, None, None] for each in (mean, scale)))

    def applied(self, maps: Tensor) -> Tensor:
        """Return the maps standardised by these statistics."""
        return (maps - self.mean) * self.scale


def _laid_out(maps: Tensor) -> Tensor:
    """Lay maps out as the normalisation's kernels need. Only the CPU's take channels last."""
    return maps.contiguous(
        memory_format=torch.channels_last if maps.is_cpu else torch.contiguous_format
    )


def _sizes(maps: Tensor, tasks: int) -> tuple[int, int, int, int]:
    examples, channels, height, width = maps.shape
    return examples, channels, height * width, tasks


def _jacobian_times(vector: Tensor, maps: Tensor, means: Tensor, scales: Tensor) -> Tensor:
    """Multiply `vector` by the Jacobian of standardising.

    The Jacobian is symmetric, so this is both the Jacobian-vector and the vector-Jacobian product.
    """
    vector = _laid_out(vector)
    sizes, wanted = _sizes(maps, means.shape[1]), [True, False, False]
    backward = torch.ops.aten.native_group_norm_backward
    return backward(vector, maps, means, scales, None, *sizes, wanted)[0]


class _Standardise(Function):
    """Is layer normalisation with a cheaper second derivative.

    PyTorch's own takes dozens of passes over the maps, and changes their memory layout.
    """

    @staticmethod
    def forward(ctx: Any, maps: Tensor, tasks: int) -> Tensor:
        standard, *moments = torch.native_group_norm(
            maps, None, None, *_sizes(maps, tasks), EPSILON
        )
        ctx.save_for_backward(maps, standard, *moments)
        return standard

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        maps, standard, means, scales = ctx.saved_tensors
        return _StandardiseGrad.apply(grad, maps, standard.detach(), means, scales), None


class _StandardiseGrad(Function):
    @staticmethod
    def forward(
        ctx: Any, grad: Tensor, maps: Tensor, standard: Tensor, means: Tensor, scales: Tensor
    ) -> Tensor:
        result = _jacobian_times(grad, maps, means, scales)
        ctx.save_for_backward(grad, result, maps, standard, means, scales)
        return result

    @staticmethod
    def backward(ctx: Any, tangent: Tensor) -> tuple[Tensor | None, ...]:
        """Differentiate the gradient Jg, with respect to g and to the maps x.

        For the output y, the inverse standard deviation r and the tangent v, d(v·Jg)/dx is −r
        (mean(vy) Jg + mean(gy) Jv + mean(v Jg) y).
        """
        grad, result, maps, standard, means, scales = ctx.saved_tensors
        pushed = _jacobian_times(tangent, maps, means, scales)
        g, jg, v, jv, y = (
            each.movedim(1, -1).reshape(
                len(maps), -1, scales.shape[1], maps.shape[1] // scales.shape[1]
            )
            for each in (grad, result, tangent, pushed, standard)
        )

        def factor(first: Tensor, second: Tensor) -> Tensor:
            mean = (first * second).mean(1, keepdim=True).mean(3, keepdim=True)
            return -scales[:, None, :, None].to(mean.dtype) * mean

        bend = (factor(v, y) * jg).addcmul_(factor(g, y), jv).addcmul_(factor(v, jg), y)
        return pushed, bend.reshape_as(maps.movedim(1, -1)).movedim(-1, 1), None, None, None
