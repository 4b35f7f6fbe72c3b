"""What learners that compare embeddings have in common."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from engine.errors import FewsightError
from engine.learners.base import Learner, Predictor
from engine.networks.choice import NetworkSettings, build_network, network_defaults
from engine.networks.mlp import MLPSettings
from engine.settings import Settings, unset
from engine.tasks.classes import ClassFamily
from engine.tasks.episode import Examples
from engine.tasks.family import Family
from engine.tasks.spaces import ABSENT

Comparison = Callable[[Tensor], Tensor]  # embedded queries to logits


class MetricOptions(Settings):
    """Holds the embedding network and the initial logit scale of a metric learner."""

    network: NetworkSettings | None = Field(
        MLPSettings(hidden=(64, 64), context=0), description="With none, inputs are compared raw"
    )
    logit_scale: float = Field(
        12.0, gt=0, le=1000, description="Where the inverse temperature starts"
    )
    frozen: bool = Field(False, exclude_if=unset, description="Leave the network as it starts")


@dataclass(frozen=True)
class MetricPredictor(Predictor):
    """Classifies by embedding the queries and comparing them with one support set."""

    learner: "MetricLearner"
    support: Examples
    compare: Comparison
    embedded: Examples | None = None  # the embedded support set; None before adapting

    def outputs(self, x: Tensor) -> Tensor:
        return self.outputs_and_embeddings(x)[0]

    def outputs_and_embeddings(self, x: Tensor) -> tuple[Tensor, Tensor]:
        queries = self.learner.embed(x)
        return self.learner.family.space.restrict(self.compare(queries), self.support), queries

    def attention(self, x: Tensor) -> Tensor | None:
        return self.embedded and self.learner.attention(self.embedded, self.learner.embed(x))


class MetricLearner(Learner):
    """Classifies by comparing embeddings: it embeds the support set once, and adapts no weight."""

    Options: ClassVar[type[Settings]] = MetricOptions
    options: MetricOptions

    def __init__(self, family: Family, options: MetricOptions, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        settings = options.network
        self.network = build_network(settings, family, generator) if settings else None
        if self.network and self.network.reads_support:
            raise FewsightError(
                f"{self.about.title} embeds each image alone, so it cannot normalise by the "
                "support set."
            )
        if self.network and options.frozen:
            self.network.requires_grad_(False)
        self.width = self.network.width if self.network else math.prod(family.input_shape)
        self.log_logit_scale = nn.Parameter(torch.tensor(math.log(options.logit_scale)))

    @classmethod
    def supports(cls, family: Family) -> bool:
        # A class with no example, such as the outside of a circle, leaves nothing to compare with.
        return isinstance(family, ClassFamily) and not family.labels

    @classmethod
    def defaults(cls, family: Family) -> dict[str, Any]:
        return network_defaults(family)

    @property
    def logit_scale(self) -> Tensor:
        """The inverse temperature, which turns similarities into logits."""
        return self.log_logit_scale.exp()

    def embed(self, x: Tensor) -> Tensor:
        """Return embeddings [tasks, examples, width], of unit length unless there is no network."""
        if self.network is None:
            return x.flatten(2).to(self.log_logit_scale.dtype)
        return normalize(self.network.embed(x), dim=-1)

    def embedded(self, examples: Examples) -> Examples:
        """Return the examples with their inputs replaced by embeddings."""
        return examples._replace(x=self.embed(examples.x))

    def positions(self, support: Examples) -> Tensor:
        """Return the one-hot labels, padded with zeros to the most ways that it was built for."""
        ways = support.y.shape[-1]
        self.check_ways(ways)
        return pad(support.y, (0, (self.most_ways or ways) - ways))

    @abstractmethod
    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        """Return the function from embedded queries to logits, given an embedded support set."""

    def attention(self, support: Examples, queries: Tensor) -> Tensor | None:
        """Return each embedded query's weight on each embedded example, or None if it has none."""
        return None

    def predictor(self, support: Examples, draws: Tensor) -> Predictor:
        """Return the predictor for a support set that is already embedded."""
        return MetricPredictor(self, support, self.comparison(support, draws), support)

    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        ways = support.y.shape[-1]
        yield MetricPredictor(self, support, lambda x: x.new_zeros(*x.shape[:2], ways))
        if steps:
            yield self.predictor(self.embedded(support), draws)


def prototypes(support: Examples) -> Tensor:
    """Return each class's mean embedding, [tasks, ways, width], rescaled to unit length.

    A mean of more shots is shorter, which would otherwise draw queries to the larger classes.
    """
    return normalize(support.members().mT @ support.x, dim=-1)


def by_class(scores: Tensor, support: Examples) -> Tensor:
    """Group scores [tasks, queries, shots] by class, as [tasks, queries, ways, shots].

    In each class's row, padding and the examples of other classes score `ABSENT`.
    """
    return scores[:, :, None].where(support.members().mT[:, None] > 0, ABSENT)
