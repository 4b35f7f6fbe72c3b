"""Networks that are adapted by gradient."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from engine.tasks.episode import Examples

Weights = dict[str, Tensor]  # each with a leading task axis


class Network(nn.Module, ABC):
    """A pure function of explicit weights, so that threads and tasks can share one module.

    The module holds only the starting point, in `initial`.
    """

    initial: nn.ParameterDict

    def start(self, support: Examples) -> Weights:
        """The weights before adapting: one view of the starting point for each task."""
        tasks = len(support.x)
        return {name: value.expand(tasks, *value.shape) for name, value in self.initial.items()}

    @abstractmethod
    def features(self, weights: Weights, x: Tensor) -> Tensor:
        """The last hidden layer at x [tasks, examples, ...]: [tasks, examples, width]."""

    def forward(self, weights: Weights, x: Tensor) -> Tensor:
        return dense(weights, "head", self.features(weights, x))


def dense(weights: Weights, layer: str, inputs: Tensor) -> Tensor:
    """One linear layer for all tasks at once. A bias is [tasks, 1, outputs]."""
    return weights[f"{layer}_bias"].baddbmm(inputs, weights[f"{layer}_weight"])
