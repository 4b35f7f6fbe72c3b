"""Networks that are adapted by gradient."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.tasks.episode import Examples

Weights = dict[str, Tensor]  # each with a leading task axis

MANY_ROWS = 512  # from which oneDNN repays its slower start


class Network(nn.Module, ABC):
    """A pure function of explicit weights, so that threads and tasks can share one module.

    The module holds only the starting point, in `initial`.
    """

    initial: nn.ParameterDict
    width: int  # of the features
    blank_head = False  # true if the head always starts at zero
    ways: int | None = None  # the most classes, if each has a starting column of its own
    reads_support = False  # true if it normalises by the support set's statistics

    def start(self, support: Examples) -> Weights:
        """The weights before adapting: one view of the starting point for each task.

        A head of one column is repeated for every class, so any number of ways start out alike.
        """
        tasks, outputs = len(support.x), support.y.shape[-1]

        def view(name: str, value: Tensor) -> Tensor:
            if is_head(name):
                return value[..., :outputs].expand(tasks, *value.shape[:-1], outputs)
            return value.expand(tasks, *value.shape)

        return {name: view(name, value) for name, value in self.initial.items()}

    @abstractmethod
    def features(self, weights: Weights, x: Tensor, support: Examples | None = None) -> Tensor:
        """The last hidden layer at x [tasks, examples, ...]: [tasks, examples, width]."""

    @abstractmethod
    def head(self, weights: Weights, features: Tensor) -> Tensor:
        """The outputs, from the weights whose names begin with "head"."""

    def forward(self, weights: Weights, x: Tensor, support: Examples | None = None) -> Tensor:
        return self.head(weights, self.features(weights, x, support))

    def embed(self, x: Tensor, *, pretraining: bool = False) -> Tensor:
        """The features before any adapting. All tasks share those weights, so they go as one."""
        weights = {name: value[None] for name, value in self.initial.items()}
        features = self.pretraining_features if pretraining else self.features
        return features(weights, x.flatten(0, 1)[None])[0].unflatten(0, x.shape[:2])

    def pretraining_features(self, weights: Weights, x: Tensor) -> Tensor:
        """The features of one ordinary batch, from which a network may learn its statistics."""
        return self.features(weights, x)


def is_head(name: str) -> bool:
    return name.startswith("head")


def dense(weights: Weights, layer: str, inputs: Tensor) -> Tensor:
    """One linear layer for all tasks at once. A bias is [tasks, 1, outputs]."""
    weight, bias = weights[f"{layer}_weight"], weights[f"{layer}_bias"]
    if weight.shape[-1] == 1 and not torch.is_grad_enabled():
        # The library is several times faster at a row than at a column.
        return bias + weight.reshape(len(weight), 1, -1).bmm(inputs.mT).mT
    return bias.baddbmm(inputs, weight)


def affine(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`functional.linear`. Large predictions go to oneDNN, twice as fast as MKL on AMD's CPUs."""
    large = inputs.numel() >= MANY_ROWS * weight.shape[1] and weight.shape[1] > 8
    plain = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_grad_enabled()
    if large and plain and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(inputs, weight.contiguous(), bias, "none", [], "")
    return functional.linear(inputs, weight, bias)
