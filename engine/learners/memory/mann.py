"""The memory-augmented neural network."""

import math
from collections import deque
from collections.abc import Iterator

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.learners.base import About
from engine.learners.memory.base import READING, SequentialClassifier
from engine.learners.metric.base import Comparison, MetricOptions
from engine.networks.external import ExternalMemory, State
from engine.networks.mlp import linear
from engine.settings import unset
from engine.tasks.classes import MOST_WAYS
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import Family
from engine.tasks.spaces import ABSENT

LOUDNESS = 6.0  # scales up a one-hot label, which competes with many features of unit variance


class MANNOptions(MetricOptions):
    """Holds the sizes of MANN's controller, memory and output."""

    ways: int = Field(5, ge=2, le=MOST_WAYS, description="The most classes that it tells apart")
    units: int = Field(200, ge=2, le=1024, description="Size of the LSTM controller")
    slots: int = Field(128, ge=8, le=512, description="Rows of the memory")
    slot_width: int = Field(40, ge=1, le=256, description="Numbers in a row of the memory")
    heads: int = Field(4, ge=1, le=8, description="Reads and writes at each step")
    batch_norm: bool = Field(
        False, exclude_if=unset, description="Standardise embeddings by running statistics"
    )


class MANN(SequentialClassifier):
    """Classifies with an LSTM controller that writes examples to an external memory.

    An image's label arrives one step late, with the next image, so the network must hold on to the
    image. Each query is one more step of the same sequence, on its own copy of the memory.
    """

    Options = MANNOptions
    options: MANNOptions
    about = About(
        name="mann",
        title="MANN",
        group="Model",
        paper="Santoro et al. (2016), Meta-Learning with Memory-Augmented Neural Networks",
        idea="An LSTM learns to file each example in a memory, and to look a query up there.",
        rule=r"M \leftarrow M + w^{\text{write}} a_t^\top, \quad "
        r"r_t = M^\top \operatorname{softmax}\big(\tau \cos(k_t, M)\big)",
        use_when="Examples come as a stream, and must be used as soon as they arrive.",
        step=READING,
        kinds=("image",),
        sequential=True,
        example_order_matters=True,
        class_order_matters=True,
        colour="#1F9BB0",
        dash="dashdot",
    )

    def __init__(self, family: Family, options: MANNOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        # A frozen network's embeddings can be mostly one shared vector, which tells an LSTM little.
        self.standardise = nn.BatchNorm1d(self.width, affine=False) if options.batch_norm else None
        self.memory = ExternalMemory(
            self.width,
            options.ways,
            units=options.units,
            slots=options.slots,
            width=options.slot_width,
            heads=options.heads,
            generator=generator,
        )
        self.head = linear(self.memory.outputs, options.ways, generator)

    def embed(self, x: Tensor) -> Tensor:
        embeddings = super().embed(x)
        if self.standardise is None:
            return embeddings * math.sqrt(self.width)
        return self.standardise(embeddings.flatten(0, 1)).view_as(embeddings)

    def step(self, state: State, x: Tensor, pending: Tensor) -> State:
        """Return the state after one embedded input.

        `pending` is the previous example's label, followed by its tag if it has one.
        """
        label, tag = pending.tensor_split([self.options.ways], 1)
        inputs = torch.cat([x, LOUDNESS * label], 1)
        return self.memory(state, inputs, tag, self.logit_scale)

    def reading(self, support: Examples, *, tagged: bool = False) -> Iterator[tuple[State, Tensor]]:
        """Yield the state and the pending label at the start, and after each embedded example.

        With `tagged`, each label is followed by its example's one-hot index, so that `attention`
        can trace a read back to the examples.
        """
        (tasks, size), labels = support.mask.shape, self.positions(support)
        if tagged:
            labels = torch.cat([labels, labels.new_ones(tasks, size).diag_embed()], 2)
        state = self.memory.start(tasks, size * tagged)
        now = state, labels.new_zeros(tasks, labels.shape[2])
        yield now
        for x, label, real in zip(
            *(t.unbind(1) for t in (support.x, labels, support.mask)), strict=True
        ):
            now = _where(real, (self.step(now[0], x, now[1]), label), now)
            yield now

    def asked(self, now: tuple[State, Tensor], queries: Tensor) -> State:
        """Return the state after each embedded query, with a row for each task and query."""
        state, pending = tree_map(lambda t: t.repeat_interleave(queries.shape[1], 0), now)
        return self.step(state, queries.flatten(0, 1), pending)

    def logits(self, state: State, support: Examples) -> Tensor:
        """Return the logits [tasks, points, ways] of a state with a row for each task and point."""
        logits = self.head(self.memory.features(state))
        return logits.unflatten(0, (len(support.y), -1))[..., : support.y.shape[2]]

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        (now,) = deque(self.reading(support), maxlen=1)
        return lambda queries: self.logits(self.asked(now, queries), support)

    def attention(self, support: Examples, queries: Tensor) -> Tensor:
        """Return how much each query reads of each example's write, averaged over the heads.

        A write is credited to the example whose label arrived with it.
        """
        (now,) = deque(self.reading(support, tagged=True), maxlen=1)
        tags = self.asked(now, queries).recalled[..., self.options.slot_width :]
        return tags.mean(1).unflatten(0, queries.shape[:2])

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the cross-entropy on the queries and on support examples of classes seen before.

        Such an example is classified as it is read, before its label arrives.
        """
        support, query = self.embedded(episodes.support), self.embedded(episodes.query)
        _, *path = self.reading(support)
        members, space = support.members(), self.family.space
        met = members.cumsum(1) > members
        guesses = torch.cat([self.logits(state, support) for state, _ in path], 1)
        answers = space.restrict(self.logits(self.asked(path[-1], query.x), support), support)
        guessed = support._replace(mask=(members * met).any(2))
        return space.loss(
            torch.cat([guesses.where(met, ABSENT), answers], 1), guessed.joined(query)
        )


def _where(
    real: Tensor, new: tuple[State, Tensor], old: tuple[State, Tensor]
) -> tuple[State, Tensor]:
    """Take the new state for tasks whose example is real, and keep the old one at padding."""
    return tree_map(lambda a, b: a.where(real.view(-1, *[1] * (a.dim() - 1)), b), new, old)
