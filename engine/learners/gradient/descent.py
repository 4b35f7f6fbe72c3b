"""The parts of an inner loop: an objective, its gradients, and a rule that makes steps of them."""

from collections.abc import Callable
from itertools import count
from typing import Any

import torch
from torch import Tensor

from engine.learners.gradient.coordinates import flat, shaped
from engine.networks.base import Weights
from engine.networks.factored import Factored, Outer

Objective = Callable[[Weights], Tensor]  # each task's loss: [tasks]
# Maps the weights, each task's loss and its gradient to the step to subtract. It may keep a state.
Rule = Callable[[Weights, Tensor, Weights], Weights]

TINY = 1e-8
BETAS = (0.9, 0.999)


def after(weights: Weights, step: Weights) -> Weights:
    """Subtract a step from the weights."""
    return {name: value - step[name] for name, value in weights.items()}


class Iterate:
    """Holds an inner loop's weights at one step. Its loss and its gradient share one forward pass.

    With `second_order`, both can be differentiated.
    """

    def __init__(self, objective: Objective, weights: Weights, second_order: bool) -> None:
        self.objective, self.weights, self.second_order = objective, weights, second_order
        self._forward: tuple[Weights, Tensor] | None = None

    def after(self, step: Weights) -> "Iterate":
        """Return the iterate that subtracting `step` leads to."""
        return Iterate(self.objective, after(self.weights, step), self.second_order)

    def loss(self) -> Tensor:
        """Return each task's loss: [tasks]."""
        loss = self._recorded()[1]
        return loss if self.second_order else loss.detach()

    def grads(self) -> Weights:
        """Return each task's gradient. Without `second_order`, it can be taken only once."""
        leaves, loss = self._recorded()
        # A factored layer's gradient follows from that of its outputs.
        wanted = [v.uses[-1][1] if isinstance(v, Factored) else v for v in leaves.values()]
        # Tasks share no weights, so the sum's gradient is each task's own.
        with torch.enable_grad():
            grads = torch.autograd.grad(
                loss.sum(), wanted, create_graph=self.second_order, materialize_grads=True
            )
        return dict(zip(leaves, map(self._gradient, leaves.values(), grads), strict=True))

    def _recorded(self) -> tuple[Weights, Tensor]:
        if self._forward is None:
            with torch.enable_grad():
                leaves = {name: self._leaf(value) for name, value in self.weights.items()}
                self._forward = leaves, self.objective(leaves)
        return self._forward

    def _leaf(self, value: Tensor) -> Tensor:
        if isinstance(value, Factored) or (self.second_order and value.requires_grad):
            return value
        return value.detach().requires_grad_()

    def _gradient(self, value: Tensor, grad: Tensor) -> Any:
        if not isinstance(value, Factored):
            return grad
        inputs = value.uses[-1][0]
        return Outer(inputs if self.second_order else inputs.detach(), grad)


def gradients(
    objective: Objective, weights: Weights, *, second_order: bool
) -> tuple[Tensor, Weights]:
    """Return each task's loss and its gradient. With `second_order`, both can be differentiated."""
    iterate = Iterate(objective, weights, second_order)
    return iterate.loss(), iterate.grads()


def adam(rates: Weights) -> Rule:
    """Return the rule of Adam (Kingma and Ba, 2015), with its moments at zero."""
    steps = count(1)
    momentum: Tensor | float = 0.0
    variance: Tensor | float = 0.0

    def update(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
        nonlocal momentum, variance
        grad, step = flat(grads), next(steps)
        momentum = (1 - BETAS[0]) * grad + BETAS[0] * momentum
        variance = (1 - BETAS[1]) * grad.square() + BETAS[1] * variance
        size = (variance / (1 - BETAS[1] ** step)).sqrt() + TINY
        directions = shaped(momentum / size, grads)
        return {n: rates[n] / (1 - BETAS[0] ** step) * part for n, part in directions.items()}

    return update
