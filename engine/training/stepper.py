"""Choosing how a stage's meta-steps are run."""

from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, distributed

from engine.learners.base import MetaLearner
from engine.networks.base import Network
from engine.networks.module import ModuleNetwork
from engine.recipes.schema import Train
from engine.tasks.control.base import Environment
from engine.tasks.episode import tree_map
from engine.training.accelerate import Function, compiled, graphed, traced
from engine.training.batches import Batch, examples_in
from engine.training.ranks import together
from engine.training.step import MetaStep, Optimiser

Mode = Literal["eager", "traced", "compiled", "graphed"]
Stepper = Callable[[Optimiser, Batch], Optimiser]

# Compiling costs, and saves, a fixed time for each operation in a step. So the point where it
# pays back is a number of iterations, whatever the size of a small network.
PAYBACK_ITERATIONS = 5000
TRACING_ITERATIONS = 300
# Trained weights times a batch's examples. Below this, an operation is over before a second thread
# has woken up to help.
SMALL_STEP = 10_000_000


def is_small(learner: MetaLearner, stage: Train) -> bool:
    """Tell whether a stage's meta-step is too small to gain from a second thread."""
    if isinstance(learner.family, Environment):
        return not learner.family.simulated
    weights = sum(p.numel() for p in learner.parameters() if p.requires_grad)
    examples = stage.tasks * examples_in(stage.shape, learner.family)
    return learner.family.kind != "image" and weights * examples < SMALL_STEP


def is_pure(learner: MetaLearner) -> bool:
    """Tell whether a learner's step depends on nothing but its weights and its batch."""
    return all(part.pure for part in learner.modules() if isinstance(part, Network))


def choose_mode(step: MetaStep, device: torch.device) -> Mode:
    """Choose CUDA graphs on CUDA, compilation or tracing where it pays on a CPU, or else eager."""
    if not is_pure(step.learner):
        return "eager"
    if device.type == "cuda":
        return "graphed"
    # Networks for images or sequences spend their time in kernels that compiling leaves alone.
    family, kinds = step.learner.family, set(step.learner.about.kinds) - {"image"}
    small = family.kind in kinds and len(family.input_shape) == 1
    pays = device.type == "cpu" and small and step.stage.iterations >= PAYBACK_ITERATIONS
    # A user's module spends most of a small step in Python, in `vmap` and in swapping weights.
    wrapped = any(isinstance(part, ModuleNetwork) for part in step.learner.modules())
    long = device.type == "cpu" and step.stage.iterations >= TRACING_ITERATIONS
    return "compiled" if pays else "traced" if wrapped and long else "eager"


def build_stepper(step: MetaStep, mode: Mode, state: Optimiser, batch: Batch) -> Stepper:
    """Return the function that takes one meta-step in `mode`, summing gradients over any ranks.

    `state` and `batch` are examples that fix the tensors' shapes.
    """

    def hasten(function: Function, *example: Any) -> Function:
        if mode == "graphed":
            return graphed(function, *example)
        if mode == "traced":
            return traced(function, *example)
        return (compiled(function, *example) if mode == "compiled" else None) or function

    # Tracing and warm-up calls change running statistics. Restore them, so that resuming is exact.
    buffers = list(step.learner.buffers())
    saved = tree_map(Tensor.clone, buffers)
    stepper: Stepper
    if together():
        gradient = hasten(step.gradient, state.weights, batch)

        def stepper(state: Optimiser, batch: Batch) -> Optimiser:
            loss, grad = gradient(state.weights, batch)
            both = torch.cat([loss[None], grad])
            distributed.all_reduce(both)
            return step.update(state, both[0], both[1:])
    else:
        stepper = hasten(step, state, batch)
    for buffer, value in zip(buffers, saved, strict=True):
        buffer.copy_(value)
    return stepper
