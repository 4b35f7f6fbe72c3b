"""The transformer neural process, in its diagonal form (TNP-D)."""

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.learners.base import About
from engine.learners.process.conditional import PREDICTED, ConditionalOptions, ConditionalProcess
from engine.networks.attention import Block, Memory, Waves
from engine.networks.mlp import perceptron
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Examples


class TNPOptions(ConditionalOptions):
    layers: int = Field(4, ge=1, le=16, description="Transformer layers")
    waves: int = Field(16, ge=0, le=256, description="Learned frequencies that encode an input")


class TNP(ConditionalProcess):
    """Context points attend to each other; a query attends to them and to no other query."""

    Options = TNPOptions
    options: TNPOptions
    about = About(
        name="tnp",
        title="Transformer NP",
        group="Neural process",
        paper="Nguyen and Grover (2022), Transformer Neural Processes",
        idea="Treats points as tokens: layers of attention let each query consult all of them.",
        rule=r"\max \sum_{t \in T} \log p\big(y_t \mid"
        r"\mathrm{Transformer}(x_t;\, \{(x_c, y_c)\}_{c \in C})\big)",
        use_when="You want the sharpest honest bands and can afford the longest training.",
        step=None,
        kinds=("curve",),
        uncertainty=PREDICTED,
        colour="#6C48D8",
    )

    def __init__(
        self, family: CurveFamily, options: TNPOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        width = options.width
        self.waves = Waves(family.input_shape[0], options.waves, options.input_gain, generator)
        self.embed_point = perceptron([self.waves.width + 1, width, width], generator)
        self.embed_query = perceptron([self.waves.width, width, width], generator)
        self.blocks = [Block(width, generator) for _ in range(options.layers)]
        self.layers = nn.ModuleList(self.blocks)
        self.head = perceptron([width, 2 * width, 3 * options.components], generator)

    def encode(self, support: Examples) -> list[Memory]:
        """What each layer offers to queries, so that the context is read only once."""
        tokens = self.embed_point(torch.cat([self.waves(support.x), 2 * support.y], -1))
        memories = [self.blocks[0].remember(tokens, support.mask)]
        for below, block in zip(self.blocks, self.blocks[1:], strict=False):
            tokens = below(tokens, memories[-1])
            memories.append(block.remember(tokens, support.mask))
        return memories

    def decode(self, context: list[Memory], x: Tensor) -> Tensor:
        tokens = self.embed_query(self.waves(x))
        for block, memory in zip(self.blocks, context, strict=True):
            tokens = block(tokens, memory)
        return self.head(tokens)
