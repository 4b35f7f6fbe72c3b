"""The attentive neural process."""

from dataclasses import dataclass

import torch
from pydantic import Field
from torch import Tensor
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import silu, softplus

from engine.distributions import Mixture
from engine.learners.base import SAMPLED_FUNCTIONS, About, MixturePredictor
from engine.learners.process.base import OnePassLearner, noise_level, summary
from engine.learners.process.conditional import ProcessOptions
from engine.networks.attention import Attention, Block, Memory, Waves
from engine.networks.mlp import linear, perceptron
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Episodes, Examples

HEADS = 4


class ANPOptions(ProcessOptions):
    latents: int = Field(8, ge=1, le=256, description="Size of the latent z")
    waves: int = Field(16, ge=0, le=256, description="Learned frequencies that encode an input")


@dataclass(frozen=True)
class ANPPredictor(MixturePredictor):
    learner: "AttentiveProcess"
    memory: Memory
    z: Tensor  # [tasks, draws, latents]

    def distribution(self, x: Tensor) -> Mixture:
        return self.learner.decode(self.memory, self.z, x)

    def samples(self, x: Tensor) -> Tensor:
        return self.learner.decode(self.memory, self.z[:, :SAMPLED_FUNCTIONS], x).means


class AttentiveProcess(OnePassLearner):
    """A latent neural process with a second path, by which a query attends to the context."""

    Options = ANPOptions
    options: ANPOptions
    family: CurveFamily
    prediction_draws = 24
    about = About(
        name="anp",
        title="Attentive NP",
        group="Neural process",
        paper="Kim et al. (2019), Attentive Neural Processes",
        idea="A neural process in which each query also looks up the points that matter to it.",
        rule=r"r_t = \mathrm{Attention}(x_t, x_C, r_C), \quad \max\; \mathbb{E}_{q(z \mid C, T)}"
        r"\Big[\sum_{t} \log p(y_t \mid z, r_t, x_t)\Big] - \mathrm{KL}",
        use_when="A plain neural process is too blurry to pass through your points.",
        step=None,
        kinds=("curve",),
        uncertainty="functions decoded from q(z | context), plus a spread predicted at each point",
        colour="#17A2B8",
        dash="dash",
    )

    def __init__(
        self, family: CurveFamily, options: ANPOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        width = options.width
        self.draw_size = options.latents
        self.waves = Waves(family.input_shape[0], options.waves, options.input_gain, generator)
        self.encoder = perceptron([self.waves.width + 1, width, width, width], generator)
        self.to_latent = perceptron([width + 1, width, 2 * options.latents], generator)
        self.among_context = Block(width, HEADS, generator)
        self.place = perceptron([self.waves.width, width, width], generator)
        self.lookup = Attention(width, HEADS, generator)
        self.from_query = perceptron([2 * width, width, width], generator)
        self.from_z = linear(options.latents, width, generator)
        self.decoder = perceptron([width, width, 2], generator)

    def encode(self, examples: Examples) -> Tensor:
        values = 2 * examples.y / self.options.output_gain
        return self.encoder(torch.cat([self.waves(examples.x), values], -1))

    def posterior(self, encodings: Tensor, examples: Examples) -> Normal:
        mean, raw = self.to_latent(summary(encodings, examples))[:, None].chunk(2, -1)
        return Normal(mean, 1e-3 + softplus(raw), validate_args=False)

    def remember(self, encodings: Tensor, context: Examples) -> Memory:
        values = self.among_context(encodings, self.among_context.remember(encodings, context.mask))
        return self.lookup.remember(self.place(self.waves(context.x)), values, context.mask)

    def decode(self, memory: Memory, z: Tensor, x: Tensor) -> Mixture:
        place = self.place(self.waves(x))
        query = self.from_query(torch.cat([place, self.lookup(place, memory)], -1))
        mean, raw = self.decoder(silu(query[:, None] + self.from_z(z)[:, :, None])).unbind(-1)
        even = torch.zeros_like(mean[..., :1]).log_softmax(1)
        gain = self.options.output_gain
        return Mixture.split(mean * gain, noise_level(raw), even, self.family.noise)

    def condition(self, support: Examples, draws: Tensor) -> ANPPredictor:
        encodings = self.encode(support)
        posterior = self.posterior(encodings, support)
        z = posterior.loc + posterior.scale * draws
        return ANPPredictor(self, self.remember(encodings, support), z)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """The negative ELBO of the targets per point. Only the latent path sees their values."""
        context, targets = episodes.support, episodes.query
        both = context.joined(targets)
        encodings = self.encode(both)
        seen = encodings[:, : context.x.shape[1]]
        prior, posterior = self.posterior(seen, context), self.posterior(encodings, both)
        z = posterior.loc + posterior.scale * draws
        decoded = self.decode(self.remember(seen, context), z, targets.x)
        fit = targets.average(decoded.log_prob(targets.y[..., 0]))
        return kl_divergence(posterior, prior).sum((1, 2)) / targets.count() - fit
