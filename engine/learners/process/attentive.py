"""The attentive neural process."""

import torch
from pydantic import Field
from torch import Tensor

from engine.learners.base import About
from engine.learners.process.latent import LatentProcess, NPOptions
from engine.networks.attention import Attention, Block, FourierFeatures, Memory
from engine.networks.mlp import linear, perceptron
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Examples


class ANPOptions(NPOptions):
    """Holds the latent process's options, with Fourier features on by default."""

    fourier_features: int = Field(
        16, ge=0, le=256, description="Learned frequencies that encode an input"
    )


class AttentiveProcess(LatentProcess):
    """Is a latent neural process with a deterministic path, where queries attend to the context."""

    Options = ANPOptions
    options: ANPOptions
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
        uncertainty="functions decoded from q(z | context), plus a spread predicted at each point, "
        "calibrated on validation tasks",
        colour="#F35175",
        dash="dash",
    )

    def __init__(
        self, family: CurveFamily, options: ANPOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        width = options.width
        self.fourier = FourierFeatures(
            family.input_shape[0], options.fourier_features, options.input_gain, generator
        )
        self.encoder = perceptron([self.fourier.width + 1, width, width, width], generator)
        self.to_latent = perceptron([width + 1, width, 2 * options.latents], generator)
        self.among_context = Block(width, generator)
        self.place = perceptron([self.fourier.width, width, width], generator)
        self.lookup = Attention(width, generator)
        self.from_query = perceptron([2 * width, width, width], generator)
        self.from_z = linear(options.latents, width, generator)
        self.decoder = perceptron([width, width, 2], generator)

    def encode(self, examples: Examples) -> Tensor:
        values = 2 * examples.y / self.options.output_gain
        return self.encoder(torch.cat([self.fourier(examples.x), values], -1))

    def remember(self, encodings: Tensor, context: Examples) -> Memory:
        values = self.among_context(encodings, self.among_context.remember(encodings, context.mask))
        return self.lookup.remember(self.place(self.fourier(context.x)), values, context.mask)

    def attention(self, memory: Memory, x: Tensor) -> Tensor:
        return self.lookup.weights(self.place(self.fourier(x)), memory)

    def query(self, memory: Memory, x: Tensor) -> Tensor:
        place = self.place(self.fourier(x))
        return self.from_query(torch.cat([place, self.lookup(place, memory)], -1))
