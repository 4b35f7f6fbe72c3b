"""One meta-step: the meta-gradient, clipping and AdamW, as pure tensor functions.

All weights live in one flat vector and nothing is read back to the host, so the same code runs
eagerly, as one compiled graph, or as a CUDA graph.
"""

import math
from contextlib import AbstractContextManager, nullcontext
from operator import itemgetter
from typing import NamedTuple

import torch
from torch import Tensor
from torch.func import functional_call

from engine.learners.base import MetaLearner
from engine.recipes.schema import Train
from engine.tasks.episode import tree_map
from engine.training.batches import Batch
from engine.training.muon import muon_steps

BETAS = (0.9, 0.999)
EPSILON = 1e-8
WARM_UP = 0.02  # the share of a cosine schedule spent on linear warm-up
RETREAT = 0.1  # subtracted from the learned log step sizes when a meta-gradient is not finite
HIDDEN_WIDTH = 16  # a narrower matrix reads inputs or writes outputs, and is better left to Adam


class Optimiser(NamedTuple):
    """Holds the flat weights, Adam's moment estimates and a stage's counters."""

    weights: Tensor
    momentum: Tensor
    variance: Tensor
    step: Tensor  # steps taken
    loss: Tensor  # a running mean, for progress reports
    skipped: Tensor  # batches whose gradient was not finite


class Gradient(NamedTuple):
    """Holds some tasks' share of the meta-batch's mean loss, and the gradient of that share."""

    loss: Tensor
    grad: Tensor


class MetaStep:
    """Computes the outer-loop updates of one training stage, on a flat vector of weights."""

    def __init__(self, learner: MetaLearner, stage: Train) -> None:
        self.learner, self.stage = learner, stage
        self.trained = {name: p for name, p in learner.named_parameters() if p.requires_grad}
        self.decays = torch.cat(
            [
                torch.full_like(p, stage.weight_decay * (p.squeeze().dim() > 1)).flatten()
                for p in self.trained.values()
            ]
        )
        # Log-scale parameters (step sizes, temperatures) may get their own learning rate: they
        # must move a long way, and a short run at the weights' rate would barely change them.
        self.logarithms = {name for name in self.trained if name.startswith("log_")}
        boost = (stage.log_learning_rate or stage.learning_rate) / stage.learning_rate
        self.boosts = torch.cat(
            [
                torch.full_like(p, boost if name in self.logarithms else 1).flatten()
                for name, p in self.trained.items()
            ]
        )
        self.retreats = torch.cat(
            [
                torch.full_like(p, RETREAT * name.startswith("log_rates.")).flatten()
                for name, p in self.trained.items()
            ]
        )
        self.by_muon = [
            name
            for name, p in self.trained.items()
            if name not in self.logarithms
            if (stage.muon and p.dim() == 4)
            or (stage.dense_muon and p.dim() == 2 and min(p.shape) >= HIDDEN_WIDTH)
        ]

    def start(self) -> Optimiser:
        """Return the initial optimiser state, from the learner's current weights."""
        weights = torch.cat([p.detach().flatten() for p in self.trained.values()])
        momentum, variance = torch.zeros_like(weights), torch.zeros_like(weights)
        step, loss, skipped = (weights.new_zeros(()) for _ in range(3))
        return Optimiser(weights, momentum, variance, step, loss, skipped)

    def unpack(self, weights: Tensor) -> dict[str, Tensor]:
        """Split flat `weights` into views with the names and shapes of the trained parameters."""
        pieces = weights.split([p.numel() for p in self.trained.values()])
        return {n: v.view(p.shape) for (n, p), v in zip(self.trained.items(), pieces, strict=True)}

    def publish(self, weights: Tensor) -> None:
        """Copy flat `weights` into the learner's parameters."""
        with torch.no_grad():
            for name, value in self.unpack(weights).items():
                self.trained[name].copy_(value)

    def gradient(self, weights: Tensor, batch: Batch) -> Gradient:
        """Return the batch's loss and meta-gradient, accumulated over chunks on a CPU."""
        tasks, size = len(batch[1]), self.stage.chunk if weights.is_cpu else None
        if size is None or size >= tasks:
            return self._chunk_gradient(weights, batch)
        loss, grad = weights.new_zeros(()), torch.zeros_like(weights)
        for first in range(0, tasks, size):
            chunk = tree_map(itemgetter(slice(first, first + size)), batch)
            more_loss, more_grad = self._chunk_gradient(weights, chunk)
            loss, grad = loss + more_loss, grad + more_grad
        return Gradient(loss, grad)

    def _chunk_gradient(self, weights: Tensor, batch: Batch) -> Gradient:
        views = self.unpack(weights.detach())
        if not weights.is_cpu:  # a view can start at any address, and cuDNN faults on odd ones
            views = {name: view.clone() for name, view in views.items()}
        with torch.enable_grad():
            leaves = {name: view.requires_grad_() for name, view in views.items()}
            with self._precision(weights.device):
                loss = functional_call(self.learner, leaves, batch, tie_weights=False)
            loss = loss.sum() / self.stage.tasks
            grads = torch.autograd.grad(loss, list(leaves.values()), materialize_grads=True)
        return Gradient(loss.detach(), torch.cat([grad.flatten() for grad in grads]))

    def _precision(self, device: torch.device) -> AbstractContextManager[object]:
        if self.stage.precision == "float32":
            return nullcontext()
        # Without its cache, autocast can be captured in a CUDA graph.
        return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)

    def update(self, state: Optimiser, loss: Tensor, grad: Tensor) -> Optimiser:
        """Return the state after one optimiser step. A non-finite gradient counts as zero."""
        norm = grad.norm()
        usable = norm.isfinite()  # one diverged task must not end a long run
        if self.stage.clip is not None:
            grad = grad * (self.stage.clip / (norm + 1e-6)).clamp_max(1)
        grad = torch.where(usable, grad, 0)
        step = state.step + 1
        momentum = state.momentum.lerp(grad, 1 - BETAS[0])
        variance = state.variance.lerp(grad.square(), 1 - BETAS[1])
        first, second = (-torch.expm1(step * math.log(beta)) for beta in BETAS)
        update = momentum / first / ((variance / second).sqrt() + EPSILON)
        if self.by_muon:
            update = self._with_muon(update, grad.lerp(momentum, BETAS[0]))
        if self.stage.log_learning_rate:
            update = update * self.boosts
        if self.stage.weight_decay:
            update = update + self.decays * state.weights
        recent = state.loss + (loss - state.loss) / step.clamp_max(50)
        weights = state.weights - self._learning_rate(step) * update
        # An inner loop that overflows gives no gradient to recover by, so shrink its step sizes.
        weights = weights - self.retreats * ~usable
        recent = recent.where(usable, state.loss)
        return Optimiser(weights, momentum, variance, step, recent, state.skipped + ~usable)

    def _with_muon(self, update: Tensor, direction: Tensor) -> Tensor:
        """Return Adam's `update`, with the orthogonalised `direction` for Muon's parameters."""
        directions = self.unpack(direction)
        pieces = self.unpack(update) | muon_steps({name: directions[name] for name in self.by_muon})
        return torch.cat([piece.flatten() for piece in pieces.values()])

    def _learning_rate(self, step: Tensor) -> Tensor | float:
        if self.stage.schedule == "constant":
            return self.stage.learning_rate
        done = step / (self.stage.iterations + 1)
        rise = (done / WARM_UP).clamp_max(1)
        return self.stage.learning_rate * rise * (1 + (math.pi * done).cos()) / 2

    def __call__(self, state: Optimiser, batch: Batch) -> Optimiser:
        """Take one meta-step on `batch`, and return the new state."""
        return self.update(state, *self.gradient(state.weights, batch))
