"""One benchmark case: the same network, weights and batches for Fewsight and for its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.learners.gradient.maml import MAML
from engine.networks.conv import BLOCKS, Conv4
from engine.networks.mlp import MLP
from engine.tasks.episode import Episodes

Tasks = tuple[Tensor, Tensor, Tensor, Tensor]  # support x and y, then query x and y
LEARNING_RATE = 1e-3


class Peer(Protocol):
    def gradient(self, batch: int) -> list[Tensor]:
        """The meta-gradient on a batch, in the order and layout of the module's parameters."""

    def run(self, steps: int) -> None:
        """Take whole meta-steps, Adam included, and wait for them to finish."""


@dataclass(frozen=True)
class Case:
    module: nn.Module
    loss: Callable[[Tensor, Tensor], Tensor]
    step_size: float
    steps: int
    batches: list[Tasks]  # drawn beforehand: only Fewsight's time includes sampling


class Bias(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bias[:, None, None]


def as_parameters(weights: dict[str, Tensor]) -> list[Tensor]:
    """Fewsight's weights, or their gradients, laid out as torch.nn's."""
    return [
        w.permute(0, 3, 1, 2) if w.dim() == 4 else w.T if "weight" in name else w.flatten()
        for name, w in weights.items()
    ]


def mirror(learner: MAML, batches: list[Episodes]) -> Case:
    """The learner's network as an ordinary module."""
    network, layers = learner.network, list[nn.Module]()
    start = {name: value[0] for name, value in network.start(batches[0].support).items()}
    if isinstance(network, MLP):
        for weight in (value for name, value in start.items() if "weight" in name):
            layers += [nn.Linear(weight.shape[0], weight.shape[1]), nn.ReLU()]
        layers.pop()
        tasks = [(e.support.x, e.support.y, e.query.x, e.query.y) for e in batches]
        loss, step_size = functional.mse_loss, learner.options.step_size
    else:
        assert isinstance(network, Conv4)
        for index, (block, window) in enumerate(zip(BLOCKS, network.windows, strict=True)):
            outputs, _, _, inputs = start[f"{block}_weight"].shape
            stride = 2 if index < network.settings.strided else 1
            layers.append(nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False))
            layers += [nn.MaxPool2d(window)] * (window > 1)
            layers += [nn.GroupNorm(1, outputs, affine=False), Bias(outputs), nn.ReLU()]
        ways = start["head_weight"].shape[1]
        layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(network.width, ways)]
        tasks = [
            (*_images(e.support.x, e.support.y), *_images(e.query.x, e.query.y)) for e in batches
        ]
        loss, step_size = functional.cross_entropy, learner.options.step_size  # type: ignore[assignment]
    module = nn.Sequential(*layers).to(batches[0].task.device)
    with torch.no_grad():
        for parameter, value in zip(module.parameters(), as_parameters(start), strict=True):
            parameter.copy_(value)
    return Case(module, loss, step_size, learner.options.steps, tasks)


def _images(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    return (x.movedim(-1, 2) / 255).contiguous(), y.argmax(-1)
