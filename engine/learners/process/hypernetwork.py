"""A hypernetwork: one network writes the weights of another."""

import torch
from pydantic import Field
from torch import Tensor

from engine.learners.base import About
from engine.learners.process.base import summary
from engine.learners.process.conditional import PREDICTED, ConditionalOptions, ConditionalProcess
from engine.networks.base import Weights
from engine.networks.mlp import MLP, MLPSettings, linear, perceptron
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Examples


class HypernetworkOptions(ConditionalOptions):
    """Holds the sizes of the task code and of the network whose weights are written."""

    code: int = Field(16, ge=1, le=256, description="Size of the vector that becomes the weights")
    written: int = Field(32, ge=1, le=128, description="Width of the written network's two layers")


class Hypernetwork(ConditionalProcess):
    """Reads the support set and writes the weights of a second network, which predicts.

    The written network sees only x: all that it knows of the task is in its weights.
    """

    Options = HypernetworkOptions
    options: HypernetworkOptions
    about = About(
        name="hypernetwork",
        title="Hypernetwork",
        group="Model",
        paper="Ha, Dai and Le (2017), HyperNetworks",
        idea="One network reads the points, and writes every weight of a second that predicts.",
        rule=r"\phi = g\Big(\frac{1}{|S|} \sum_{i \in S} h(x_i, y_i)\Big),"
        r"\quad \hat y = f_\phi(x)",
        use_when="Each task should get a small network of its own, with no gradient step.",
        step=None,
        kinds=("curve",),
        uncertainty=PREDICTED,
        colour="#C98A1B",
        dash="dashdot",
    )

    def __init__(
        self, family: CurveFamily, options: HypernetworkOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        width, inputs = options.width, family.input_shape[0]
        layers = MLPSettings(
            hidden=(options.written,) * 2, context=0, input_gain=options.input_gain
        )
        self.written = MLP(layers, inputs, 3 * options.components, generator)
        self.sizes = [weight.numel() for weight in self.written.initial.values()]
        self.encoder = perceptron([inputs + 1, width, width, width], generator)
        self.to_code = perceptron([width + 1, width, width, options.code], generator)
        self.writer = linear(options.code, sum(self.sizes), generator)

    def encode(self, support: Examples) -> Weights:
        pairs = torch.cat([support.x * self.options.input_gain, support.y], -1)
        code = self.to_code(summary(self.encoder(pairs), support))
        # Write small changes to an ordinary initialisation, so that training starts well behaved.
        changes = (self.writer(code) / self.options.code).split(self.sizes, -1)
        pieces = zip(self.written.initial.items(), changes, strict=True)
        return {name: start + change.view(-1, *start.shape) for (name, start), change in pieces}

    def decode(self, context: Weights, x: Tensor) -> Tensor:
        return self.written(context, x)
