"""SNAIL, on curves and on images."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import pad

from engine.learners.base import About, Predictor
from engine.learners.memory.base import READING, SequentialClassifier, read_by
from engine.learners.metric.base import Comparison, MetricOptions
from engine.learners.process.conditional import (
    PREDICTED,
    ConditionalOptions,
    ConditionalPredictor,
    ConditionalProcess,
)
from engine.networks.causal import CausalStack, Past
from engine.networks.mlp import linear, perceptron
from engine.settings import Settings
from engine.tasks.classes import MOST_WAYS
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Examples
from engine.tasks.family import Family


class StackOptions(Settings):
    """Holds the sizes of the causal stack, for both forms of SNAIL."""

    filters: int = Field(16, ge=1, le=256, description="Channels that each convolution adds")
    keys: int = Field(32, ge=1, le=512, description="Size of an attention key")
    values: int = Field(32, ge=1, le=512, description="Channels that each attention block adds")
    length: int = Field(16, ge=2, le=512, description="Examples that a run of convolutions spans")

    def stack(self, width: int, generator: torch.Generator) -> CausalStack:
        """Build a causal stack of these sizes for tokens of `width` channels."""
        sizes = self.model_dump(include=set(StackOptions.model_fields))
        return CausalStack(width, generator=generator, **sizes)


class SNAILOptions(StackOptions, ConditionalOptions):
    """Holds the options of SNAIL on curves."""


class SNAILClassifierOptions(StackOptions, MetricOptions):
    """Holds the options of SNAIL on images."""

    ways: int = Field(5, ge=2, le=MOST_WAYS, description="The most classes that it tells apart")


@dataclass(frozen=True)
class SNAILPredictor(ConditionalPredictor):
    """Is a conditional predictor that also reports the causal stack's attention weights."""

    learner: "SNAIL"

    def attention(self, x: Tensor) -> Tensor:
        return self.learner.stack.attention(self.learner.asked(x), self.context)


class SNAIL(ConditionalProcess):
    """Reads the points as a sequence, with causal convolutions and attention.

    The last token is the query, which has no value.
    """

    Options = SNAILOptions
    options: SNAILOptions
    about = About(
        name="snail",
        title="SNAIL",
        group="Model",
        paper="Mishra, Rohaninejad, Chen and Abbeel (2018), A Simple Neural Attentive Meta-Learner",
        idea="Reads the examples as a sequence, with convolutions to gather and attention to pick.",
        rule=r"\hat y = g\big((x_1, y_1), \dots, (x_K, y_K), (x, \varnothing)\big),"
        r"\quad g = \text{causal convolutions and attention}",
        use_when="You have many tasks, and would rather learn how to adapt than prescribe it.",
        step=READING,
        kinds=("curve",),
        uncertainty=PREDICTED,
        sequential=True,
        example_order_matters=True,
        colour="#6BA32B",
        dash="longdash",
    )

    def __init__(
        self, family: CurveFamily, options: SNAILOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        width = options.width
        self.embed = perceptron([family.input_shape[0] + 2, width, width], generator)
        self.stack = options.stack(width, generator)
        self.head = perceptron([self.stack.width, width, 3 * options.components], generator)

    def encode(self, support: Examples) -> Past:
        known = pad(support.y, (0, 1), value=1)
        tokens = self.embed(torch.cat([support.x * self.options.input_gain, known], -1))
        return self.stack.read(tokens, support.mask)

    def asked(self, x: Tensor) -> Tensor:
        """Return the queries' tokens, with zeros for the value and for its "known" flag."""
        return self.embed(pad(x * self.options.input_gain, (0, 2)))

    def decode(self, context: Past, x: Tensor) -> Tensor:
        return self.head(self.stack(self.asked(x), context))

    def condition(self, support: Examples, draws: Tensor) -> SNAILPredictor:
        return SNAILPredictor(self, super().condition(support, draws).context)

    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        # No token depends on a later one, so one pass serves every step.
        past = self.condition(support, draws).context
        for step in range(steps + 1):
            yield SNAILPredictor(self, past._replace(mask=read_by(support, step, steps).mask))


class SNAILClassifier(SequentialClassifier):
    """Is SNAIL on images: a token is an embedding and its one-hot label, all zeros for a query."""

    Options = SNAILClassifierOptions
    options: SNAILClassifierOptions
    about = replace(SNAIL.about, kinds=("image",), uncertainty=None, class_order_matters=True)

    def __init__(
        self, family: Family, options: SNAILClassifierOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.stack = options.stack(self.width + options.ways, generator)
        self.head = linear(self.stack.width, options.ways, generator)

    def read(self, support: Examples) -> Past:
        """Run the embedded support set and its labels through the causal stack."""
        tokens = torch.cat([support.x, self.positions(support)], -1)
        return self.stack.read(tokens * math.sqrt(self.width), support.mask)

    def asked(self, queries: Tensor) -> Tensor:
        """Return the tokens of embedded queries, whose labels are all zeros."""
        return pad(queries * math.sqrt(self.width), (0, self.options.ways))

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        past, ways = self.read(support), support.y.shape[-1]
        return lambda queries: self.head(self.stack(self.asked(queries), past))[..., :ways]

    def attention(self, support: Examples, queries: Tensor) -> Tensor:
        return self.stack.attention(self.asked(queries), self.read(support))
