"""JAX: the whole meta-step, Adam included, under one jit, with vmap over tasks."""

import os
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax.example_libraries.optimizers import adam
from torch import Tensor

from benchmarks.peers.case import LEARNING_RATE, Case
from engine.networks.normalisation import EPSILON

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch shares the GPU
jax.config.update("jax_default_matmul_precision", "highest")


def _perceptron_loss(weights: list[Any], x: Any, y: Any) -> Any:
    for index in range(0, len(weights), 2):
        x = (jax.nn.relu(x) if index else x) @ weights[index].T + weights[index + 1]
    return jnp.mean((x - y) ** 2)


def _conv_loss(weights: list[Any], x: Any, y: Any) -> Any:
    """Follow the layout of `case.mirror`: a stride, then three poolings."""
    x = x.transpose(0, 2, 3, 1)
    for block, window in enumerate((1, 2, 2, 3)):
        stride, layout = (1, 1) if block else (2, 2), ("NHWC", "OIHW", "NHWC")
        x = jax.lax.conv_general_dilated(
            x, weights[2 * block], stride, ((1, 1), (1, 1)), dimension_numbers=layout
        )
        size = (1, window, window, 1)
        x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, size, size, "VALID")
        x = jax.nn.standardize(x, axis=(1, 2, 3), epsilon=EPSILON)
        x = jax.nn.relu(x + weights[2 * block + 1])
    logits = x.mean((1, 2)) @ weights[-2].T + weights[-1]
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), y[:, None], 1).mean()


class Jax:
    def __init__(self, case: Case) -> None:
        device = jax.devices("cpu" if case.batches[0][0].is_cpu else "gpu")[0]

        def placed(tensors: Any) -> list[Any]:
            return [jax.device_put(t.detach().cpu().numpy(), device) for t in tensors]

        loss = _conv_loss if case.batches[0][0].dim() == 5 else _perceptron_loss

        def query_loss(weights: list[Any], *task: Any) -> Any:
            for _ in range(case.steps):
                grads = jax.grad(loss)(weights, *task[:2])
                weights = [w - case.step_size * s for w, s in zip(weights, grads, strict=True)]
            return loss(weights, *task[2:])

        start, update, self.weights = adam(LEARNING_RATE)
        self.grad = jax.grad(
            lambda weights, tasks: jax.vmap(query_loss, (None, 0, 0, 0, 0))(weights, *tasks).mean()
        )
        self.step = jax.jit(
            lambda i, state, tasks: update(i, self.grad(self.weights(state), tasks), state)
        )
        self.state = start(placed(case.module.parameters()))
        self.batches = [placed(tasks) for tasks in case.batches]

    def gradient(self, batch: int) -> list[Tensor]:
        grads = jax.jit(self.grad)(self.weights(self.state), self.batches[batch])
        return [torch.tensor(np.asarray(grad)) for grad in grads]

    def run(self, steps: int) -> None:
        for index in range(steps):
            self.state = self.step(index, self.state, self.batches[index % len(self.batches)])
        jax.block_until_ready(self.state)
