"""The latent neural process."""

from dataclasses import dataclass

import torch
from pydantic import Field
from torch import Tensor
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import silu, softplus

from engine.distributions import Mixture
from engine.learners.base import SAMPLED_FUNCTIONS, About, MixturePredictor
from engine.learners.process.base import OnePassLearner, noise_level, summary
from engine.networks.mlp import linear, perceptron
from engine.settings import Settings
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family


class NPOptions(Settings):
    width: int = Field(96, ge=4, le=512, description="Width of the hidden layers")
    latents: int = Field(8, ge=1, le=256, description="Size of the latent z")
    input_gain: float = Field(1.0, gt=0, description="Inputs are multiplied by this")
    output_gain: float = Field(1.0, gt=0, description="The size of a typical value")


@dataclass(frozen=True)
class NPPredictor(MixturePredictor):
    learner: "NeuralProcess"
    posterior: Normal  # q(z | context): [tasks, 1, latents]
    z: Tensor  # [tasks, draws, latents]

    def distribution(self, x: Tensor) -> Mixture:
        return self.learner.decode(self.z, x)

    def samples(self, x: Tensor) -> Tensor:
        return self.learner.decode(self.z[:, :SAMPLED_FUNCTIONS], x).means


class NeuralProcess(OnePassLearner):
    """Encodes the context as a Gaussian over z, and decodes each z as a whole function."""

    Options = NPOptions
    options: NPOptions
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
        uncertainty="the spread of the functions decoded from q(z | context), plus learned noise",
        colour="#009E73",
    )

    def __init__(self, family: Family, options: NPOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        width, inputs = options.width, family.input_shape[0]
        self.draw_size = options.latents
        self.encoder = perceptron([inputs + 1, width, width, width], generator)
        self.to_latent = perceptron([width + 1, width, width, 2 * options.latents], generator)
        # The decoder's first layer in two parts, so that neither x nor z is repeated.
        self.from_x = linear(inputs, width, generator)
        self.from_z = linear(options.latents, width, generator)
        self.decoder = perceptron([width, width, width, 2], generator)

    def encode(self, examples: Examples) -> Tensor:
        pairs = [examples.x * self.options.input_gain, examples.y / self.options.output_gain]
        return self.encoder(torch.cat(pairs, -1))

    def posterior(self, encodings: Tensor, examples: Examples) -> Normal:
        mean, raw = self.to_latent(summary(encodings, examples))[:, None].chunk(2, -1)
        return Normal(mean, 1e-3 + softplus(raw), validate_args=False)

    def decode(self, z: Tensor, x: Tensor) -> Mixture:
        """One Gaussian function for each z [tasks, draws, latents]."""
        hidden = self.from_x(x * self.options.input_gain)[:, None] + self.from_z(z)[:, :, None]
        mean, raw = self.decoder(silu(hidden)).unbind(-1)
        return Mixture.even(mean * self.options.output_gain, noise_level(raw))

    def condition(self, support: Examples, draws: Tensor) -> NPPredictor:
        posterior = self.posterior(self.encode(support), support)
        return NPPredictor(self, posterior, posterior.loc + posterior.scale * draws)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """The negative ELBO of the targets per point, with q(z | context) as the prior."""
        context, targets = episodes.support, episodes.query
        both = context.joined(targets)
        encodings = self.encode(both)
        prior = self.posterior(encodings[:, : context.x.shape[1]], context)
        posterior = self.posterior(encodings, both)
        decoded = self.decode(posterior.loc + posterior.scale * draws, targets.x)
        fit = targets.average(decoded.log_prob(targets.y[..., 0]))
        return kl_divergence(posterior, prior).sum((1, 2)) / targets.count() - fit
