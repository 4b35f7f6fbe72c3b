"""The latent neural process."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import silu, softplus

from engine.distributions import Mixture
from engine.learners.base import SAMPLED_FUNCTIONS, About, MixturePredictor
from engine.learners.calibration import Calibration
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

CACHED = 2**18  # how many hidden values to decode at a time on a CPU, to stay in its cache
PIECE = 2**16  # of a larger task: small enough that its memory is reused, not faulted in anew


class NPOptions(ProcessOptions):
    """Adds the size of the latent and optional Fourier features to the process options."""

    latents: int = Field(8, ge=1, le=256, description="Size of the latent z")
    fourier_features: OptionalFourierFeatures = None


@dataclass(frozen=True)
class NPPredictor(MixturePredictor):
    """Predicts with an equal mixture of the functions decoded from draws of z."""

    learner: "LatentProcess"
    posterior: Normal  # q(z | context): [tasks, 1, latents]
    z: Tensor  # [tasks, draws, latents]
    memory: Any
    count: Tensor  # of context points

    def distribution(self, x: Tensor) -> Mixture:
        return self.learner.calibration(self.learner.decode(self.z, self.memory, x), self.count)

    def samples(self, x: Tensor) -> Tensor:
        return self.learner.decode(self.z[:, :SAMPLED_FUNCTIONS], self.memory, x).means

    def attention(self, x: Tensor) -> Tensor | None:
        return self.learner.attention(self.memory, x)


class LatentProcess(OnePassLearner):
    """Encodes the context as a Gaussian over z, and decodes each z as a whole function."""

    Options: ClassVar[type[Settings]] = NPOptions
    options: NPOptions
    family: CurveFamily
    prediction_draws = 32
    to_latent: nn.Module
    from_z: nn.Module
    decoder: nn.Module

    def __init__(self, family: CurveFamily, options: NPOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.draw_size = options.latents
        self.calibration = Calibration()

    def fixed_draws(self, support: Examples) -> Tensor:
        """Return the fixed draws as a Latin hypercube sample.

        Every task shares these few draws, so they must cover the normal distribution evenly.
        """
        draws = super().fixed_draws(support)
        ranks = draws.argsort(1).argsort(1).to(draws)
        return math.sqrt(2) * ((2 * ranks + 1) / draws.shape[1] - 1).erfinv()

    @abstractmethod
    def encode(self, examples: Examples) -> Tensor:
        """Encode each example on its own: [tasks, examples, width]."""

    def remember(self, encodings: Tensor, context: Examples) -> Any:
        """Return the deterministic path's memory of the context, or None if there is only z."""
        return None

    def attention(self, memory: Any, x: Tensor) -> Tensor | None:
        """Return each query's weights on the context points, or None if it has no attention."""
        return None

    @abstractmethod
    def query(self, memory: Any, x: Tensor) -> Tensor:
        """Return the part of the decoder's first layer that all z share: [tasks, points, width]."""

    def posterior(self, encodings: Tensor, examples: Examples) -> Normal:
        """Return q(z | examples) from their encodings: [tasks, 1, latents]."""
        mean, raw = self.to_latent(summary(encodings, examples))[:, None].chunk(2, -1)
        return Normal(mean, 1e-3 + softplus(raw), validate_args=False)

    def decode(self, z: Tensor, memory: Any, x: Tensor) -> Mixture:
        """Return an equal mixture at x, with one Gaussian for each z [tasks, draws, latents]."""
        shared, own = self.query(memory, x)[:, None], self.from_z(z)[:, :, None]
        tasks, pieces = len(x), 1
        if x.is_cpu and not self.training:  # a few tasks, or a piece of one, stay in the cache
            values = max(shared[0].numel() * z.shape[1], 1)
            tasks, pieces = max(CACHED // values, 1), values // PIECE if values > CACHED else 1
            pieces = min(pieces, max(x.shape[1], 1))
        decoded = [
            torch.cat([self.decoder(silu(piece + b)) for piece in a.tensor_split(pieces, 2)], 2)
            for a, b in zip(shared.split(tasks), own.split(tasks), strict=True)
        ]
        mean, raw = torch.cat(decoded).unbind(-1)
        even = torch.zeros_like(mean[..., :1]).log_softmax(1)
        gain = self.options.output_gain
        return Mixture.split(mean * gain, noise_level(raw), even, self.family.noise)

    def condition(self, support: Examples, draws: Tensor) -> NPPredictor:
        encodings = self.encode(support)
        posterior, memory = self.posterior(encodings, support), self.remember(encodings, support)
        z = posterior.loc + posterior.scale * draws
        return NPPredictor(self, posterior, z, memory, support.count())

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the negative ELBO per target point, with q(z | context) as the prior."""
        targets, (decoded, divergence) = episodes.query, self.reconstruct(episodes, draws)
        return divergence / targets.count() - targets.average(decoded.log_prob(targets.y[..., 0]))

    def reconstruct(self, episodes: Episodes, draws: Tensor) -> tuple[Mixture, Tensor]:
        """Decode the targets from q(z | all points), and return its KL from q(z | context) too."""
        context, targets = episodes.support, episodes.query
        both = context.joined(targets)
        encodings = self.encode(both)
        seen = encodings[:, : context.x.shape[1]]
        prior, posterior = self.posterior(seen, context), self.posterior(encodings, both)
        z = posterior.loc + posterior.scale * draws
        decoded = self.decode(z, self.remember(seen, context), targets.x)
        return decoded, kl_divergence(posterior, prior).sum((1, 2))

    def tune(self, validation: Episodes) -> None:
        self.calibration.fit(self, validation)


class NeuralProcess(LatentProcess):
    """Is the plain latent neural process: all that it knows of a task passes through z."""

    about = About(
        name="np",
        title="Neural Process",
        group="Neural process",
        paper="Garnelo et al. (2018), Neural Processes",
        idea="Reads the points once and infers a distribution over whole functions.",
        rule=r"\max\; \mathbb{E}_{q(z \mid C, T)} \Big[\sum_{t \in T} \log p(y_t \mid z, x_t)\Big]"
        r" - \mathrm{KL}\big(q(z \mid C, T) \,\|\, q(z \mid C)\big)",
        use_when="You need an instant answer and coherent samples of what the curve might be.",
        step=None,
        kinds=("curve",),
        uncertainty="functions decoded from q(z | context), plus learned noise, "
        "calibrated on validation tasks",
        colour="#009E73",
    )

    def __init__(self, family: CurveFamily, options: NPOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.fourier = input_code(
            family.input_shape[0], options.fourier_features, options.input_gain, generator
        )
        width, inputs = options.width, self.fourier.width
        self.encoder = perceptron([inputs + 1, width, width, width], generator)
        self.to_latent = perceptron([width + 1, width, width, 2 * options.latents], generator)
        self.from_x = linear(inputs, width, generator)
        self.from_z = linear(options.latents, width, generator)
        self.decoder = perceptron([width, width, width, 2], generator)

    def encode(self, examples: Examples) -> Tensor:
        pairs = [self.fourier(examples.x), examples.y / self.options.output_gain]
        return self.encoder(torch.cat(pairs, -1))

    def query(self, memory: None, x: Tensor) -> Tensor:
        return self.from_x(self.fourier(x))
