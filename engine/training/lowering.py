"""Cheaper forms of the products in a traced meta-step. The results are the same."""

from typing import Any

import torch
from torch import Tensor

LARGE_PRODUCT = 4_000_000  # multiplications


def _product(left: Tensor, right: Tensor) -> Any:
    tasks, rows, inner = left.shape
    columns = right.shape[2]
    # A thin product costs less than the call to the library, and fuses with its neighbours.
    if inner == 1:
        return left * right
    if columns == 1:
        return (left * right.mT).sum(2, keepdim=True)
    if rows == 1:
        return (left.mT * right).sum(1, keepdim=True)
    # Before the first inner step all tasks share one matrix: one large product, not many small.
    if right.stride(0) == 0:
        return (left.reshape(-1, inner) @ right[0]).view(tasks, rows, columns)
    return NotImplemented


# Inductor takes oneDNN's own operator only with constant weights, so it is wrapped in one of ours.
@torch.library.custom_op("fewsight::product", mutates_args=())
def _by_onednn(left: Tensor, right: Tensor) -> Tensor:
    # With gaps in a matrix, as in a slice, oneDNN falls back on a loop that is far slower.
    weight = right.mT if right.is_contiguous() else right.mT.contiguous()
    return torch.ops.mkldnn._linear_pointwise(left, weight, None, "none", [], "")


_by_onednn.register_fake(lambda left, right: left.new_empty(len(left), right.shape[1]))


def _plain_product(left: Tensor, right: Tensor) -> Any:
    # On AMD's processors oneDNN is twice as fast as MKL, but it takes longer to start.
    large = left.numel() * right.shape[1] >= LARGE_PRODUCT and left.dtype == torch.float32
    if large and torch.backends.mkldnn.is_available():
        return _by_onednn(left.contiguous(), right)
    return NotImplemented


def _product_plus(bias: Tensor, left: Tensor, right: Tensor, **factors: float) -> Any:
    if factors:
        return NotImplemented
    return bias + left.bmm(right)  # the sum then fuses with the activation


LOWERINGS: dict[Any, Any] = {
    torch.ops.aten.mm.default: _plain_product,
    torch.ops.aten.bmm.default: _product,
    torch.ops.aten.baddbmm.default: _product_plus,
}
