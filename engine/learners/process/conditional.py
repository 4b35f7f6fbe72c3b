"""Conditional neural processes, which predict each point's distribution with no latent."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import silu

from engine.distributions import Mixture
from engine.learners.base import About, MixturePredictor
from engine.learners.process.base import (
    OnePassLearner,
    OptionalFourierFeatures,
    ProcessOptions,
    noise_level,
    summary,
)
from engine.networks.attention import input_code
from engine.networks.mlp import linear, perceptron
from engine.settings import Settings
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Episodes, Examples

PREDICTED = "a spread that the network predicts at each point, trained by likelihood"


class ConditionalOptions(ProcessOptions):
    """Adds the number of mixture components to the process options."""

    components: int = Field(1, ge=1, le=16, description="Gaussians in each point's prediction")


class CNPOptions(ConditionalOptions):
    """Adds optional Fourier features to the conditional options."""

    fourier_features: OptionalFourierFeatures = None


@dataclass(frozen=True)
class ConditionalPredictor(MixturePredictor):
    """Decodes an encoded support set into a mixture of Gaussians at each input."""

    learner: "ConditionalProcess"
    context: Any  # the support set, as the learner's `encode` returned it

    def distribution(self, x: Tensor) -> Mixture:
        learner = self.learner
        means, raw, odds = learner.decode(self.context, x).mT.chunk(3, 1)
        gain = learner.options.output_gain
        return Mixture.split(
            means * gain, noise_level(raw), odds.log_softmax(1), learner.family.noise
        )


class ConditionalProcess(OnePassLearner):
    """Encodes the support set deterministically, and is trained by the queries' likelihood."""

    Options: ClassVar[type[Settings]] = ConditionalOptions
    options: ConditionalOptions
    family: CurveFamily

    @abstractmethod
    def encode(self, support: Examples) -> Any:
        """Return the context for `decode`. The support's values come divided by `output_gain`."""

    @abstractmethod
    def decode(self, context: Any, x: Tensor) -> Tensor:
        """Return the components' means, raw spreads and logits: [tasks, points, 3 × components]."""

    def condition(self, support: Examples, draws: Tensor) -> ConditionalPredictor:
        scaled = support._replace(y=support.y / self.options.output_gain)
        return ConditionalPredictor(self, self.encode(scaled))

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        query = episodes.query
        distribution = self.condition(episodes.support, draws).distribution(query.x)
        return -query.average(distribution.log_prob(query.y[..., 0]))


class CNP(ConditionalProcess):
    """Averages an encoding of each point, and decodes that average at each input."""

    Options = CNPOptions
    about = About(
        name="cnp",
        title="Conditional NP",
        group="Neural process",
        paper="Garnelo et al. (2018), Conditional Neural Processes",
        idea="Averages the points into one vector, and reads a mean and a spread off it at any x.",
        rule=r"r = \frac{1}{|C|} \sum_{c \in C} h(x_c, y_c), \quad"
        r"\max \sum_{t \in T} \log \mathcal{N}\big(y_t \mid \mu(x_t, r), \sigma^2(x_t, r)\big)",
        use_when="You want the simplest, fastest error bars and need no sampled curves.",
        step=None,
        kinds=("curve",),
        uncertainty=PREDICTED,
        colour="#C65AD8",
        dash="dot",
    )

    def __init__(
        self, family: CurveFamily, options: CNPOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.fourier = input_code(
            family.input_shape[0], options.fourier_features, options.input_gain, generator
        )
        width, inputs = options.width, self.fourier.width
        self.encoder = perceptron([inputs + 1, width, width, width], generator)
        self.from_context = perceptron([width + 1, width, width, width], generator)
        self.from_x = linear(inputs, width, generator)
        self.decoder = perceptron([width, width, width, 3 * options.components], generator)

    def encode(self, support: Examples) -> Tensor:
        pairs = torch.cat([self.fourier(support.x), support.y], -1)
        return self.from_context(summary(self.encoder(pairs), support))[:, None]

    def decode(self, context: Tensor, x: Tensor) -> Tensor:
        return self.decoder(silu(self.from_x(self.fourier(x)) + context))
