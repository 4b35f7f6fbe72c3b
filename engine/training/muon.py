"""The update of Muon (Jordan et al., 2024), with which networks learn in far fewer steps.

`torch.optim.Muon` changes parameters in place and takes matrices only, so it suits neither the
purely functional meta-step nor convolution kernels.
"""

import math

import torch
from torch import Tensor

ROUNDS = 5
COEFFICIENTS = (3.4445, -4.775, 2.0315)  # of the paper's Newton-Schulz polynomial
ADAM_SIZE = 0.2  # the usual size of an entry of Adam's step, so that both share a learning rate


def orthogonalised(matrices: Tensor) -> Tensor:
    """Make the singular values of each of `matrices` [count, rows, columns] about equal."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    first, third, fifth = COEFFICIENTS
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
    for _ in range(ROUNDS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=third, alpha=fifth), x, beta=first)
    return x.to(matrices.dtype) * (ADAM_SIZE * math.sqrt(matrices.shape[2]))


def muon_steps(directions: dict[str, Tensor]) -> dict[str, Tensor]:
    """Orthogonalise each direction as a matrix, batching those of the same shape for speed."""
    by_shape: dict[torch.Size, list[str]] = {}
    for name, direction in directions.items():
        by_shape.setdefault(direction.shape, []).append(name)
    steps: dict[str, Tensor] = {}
    for names in by_shape.values():
        stacked = torch.stack([directions[name].flatten(1) for name in names])
        steps.update(zip(names, orthogonalised(stacked), strict=True))
    return steps
