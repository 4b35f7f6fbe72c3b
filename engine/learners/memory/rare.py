"""The memory module that remembers rare events."""

from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize

from engine.learners.base import About
from engine.learners.memory.base import READING, SequentialClassifier
from engine.learners.metric.base import Comparison, MetricOptions, by_class
from engine.learners.metric.closeness import ClosenessLearner
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family

EMPTY = -1  # the label of an empty slot, and the slot of an example that is not in the memory
FARTHEST = -2.0  # below any cosine


class MemoryOptions(MetricOptions):
    """Holds the memory's capacity and the margin of its loss."""

    slots: int = Field(256, ge=1, le=4096, description="Keys that the memory holds")
    margin: float = Field(0.1, gt=0, le=2, description="By which the right key should be nearer")


class Memory(NamedTuple):
    """Holds the key-value memory after a support set has been written to it."""

    slots: Examples  # unit keys and their labels
    places: Tensor  # [tasks, examples]: the slot that each example went into


class MemoryModule(SequentialClassifier, ClosenessLearner):
    """Stores examples in a key-value memory, and answers with the label of the nearest key.

    Writing follows a fixed rule. Only the embedding that makes the keys is learned.
    """

    Options = MemoryOptions
    options: MemoryOptions
    about = About(
        name="memory",
        title="Memory module",
        group="Model",
        paper="Kaiser, Nachum, Roy and Bengio (2017), Learning to Remember Rare Events",
        idea="Merges an example into the nearest key if their labels agree, and else gives it "
        "the oldest slot.",
        rule=r"\hat y = v_{\arg\max_i q \cdot k_i}, \quad "
        r"L = \big[q \cdot k_{\text{wrong}} - q \cdot k_{\text{right}} + \alpha\big]_+",
        use_when="Classes keep arriving over a long life, and memory has to stay bounded.",
        step=READING,
        kinds=("image",),
        sequential=True,
        example_order_matters=True,
        colour="#C97B63",
        dash="longdash",
    )

    def __init__(self, family: Family, options: MemoryOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.projection = nn.Parameter(torch.eye(self.width))

    def embed(self, x: Tensor) -> Tensor:
        return normalize(super().embed(x) @ self.projection, dim=-1)

    @torch.no_grad()
    def written(self, support: Examples) -> Memory:
        """Write the embedded examples to an empty memory, in order, and return it.

        An example is merged into the nearest key if their labels agree. Otherwise it overwrites the
        oldest slot.
        """
        (tasks, size), device = support.mask.shape, support.mask.device
        slots = torch.arange(min(size, self.options.slots), device=device)
        keys = support.x.new_zeros(tasks, len(slots), self.width)
        ages = slots.new_zeros(tasks, len(slots))
        labels, places = ages + EMPTY, slots.new_full((tasks, size), EMPTY)
        rows = torch.arange(tasks, device=device)[:, None]
        columns = (support.x, support.y.argmax(2), support.mask)
        for index, (key, label, real) in enumerate(
            zip(*(c.split(1, 1) for c in columns), strict=True)
        ):
            nearest = (key @ keys.mT)[:, 0].where(labels != EMPTY, FARTHEST).argmax(1, keepdim=True)
            agrees = labels[rows, nearest] == label
            slot = nearest.where(agrees, ages.argmax(1, keepdim=True))
            old = keys[rows, slot]
            new = normalize(key + old * agrees[..., None], dim=2)
            keys[rows, slot] = new.where(real[..., None], old)
            here = (slots == slot) & real
            labels, ages = label.where(here, labels), (ages + real).masked_fill(here, 0)
            places.masked_fill_((places == slot) & real & ~agrees, EMPTY)
            places[:, index, None] = slot.where(real, EMPTY)
        one_hot = labels[..., None] == torch.arange(support.y.shape[2], device=device)
        return Memory(Examples(keys, one_hot.to(support.y), labels != EMPTY), places)

    def closeness(self, support: Examples) -> Comparison:
        slots = self.written(support).slots
        return lambda queries: by_class(queries @ slots.x.mT, slots).amax(-1).clamp_min(FARTHEST)

    def attention(self, support: Examples, queries: Tensor) -> Tensor:
        """Return the softmax weight of each key, split evenly among the examples merged into it."""
        slots, places = self.written(support)
        cosines = (queries @ slots.x.mT).where(slots.mask[:, None], FARTHEST)
        held = places[:, None] == torch.arange(slots.x.shape[1], device=places.device)[:, None]
        return (self.logit_scale * cosines).softmax(-1) @ normalize(held.to(cosines), p=1, dim=2)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the hinge loss between each query's nearest right key and nearest wrong key."""
        query = self.embedded(episodes.query)
        cosines = self.closeness(self.embedded(episodes.support))(query.x)
        wrong = cosines.where(query.y == 0, FARTHEST).amax(-1)
        return query.average((wrong - (cosines * query.y).sum(-1) + self.options.margin).relu())
