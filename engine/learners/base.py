"""A learner turns a support set into a sequence of predictors; a predictor answers queries."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import torch
from torch import Tensor, nn

from engine.distributions import Mixture
from engine.errors import FewsightError
from engine.settings import Settings
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family, Kind, stream

SAMPLED_FUNCTIONS = 12


@dataclass(frozen=True, kw_only=True)
class About:
    """What pages, the command line and the contract tests know about a learner."""

    name: str
    title: str
    group: Literal["Optimisation", "Neural process", "Metric", "Model", "Reference"]
    paper: str
    idea: str  # one sentence
    rule: str  # the update, in LaTeX
    use_when: str
    step: str | None  # what one step means; None for a learner that answers in one pass
    kinds: tuple[Kind, ...]
    uncertainty: str | None = None  # where its bands come from
    adapts: bool = True  # false for a baseline that ignores the support set
    oracle: bool = False  # it is told what the others must find out, so it is not their rival
    sequential: bool = False  # its steps read the examples, and the last has read them all
    example_order_matters: bool = False
    class_order_matters: bool = False
    colour: str
    dash: Literal["solid", "dash", "dot", "dashdot", "longdash"] = "solid"


class Predictor(ABC):
    """Immutable. Inputs are [tasks, points, ...], and no answer depends on another query."""

    @abstractmethod
    def outputs(self, x: Tensor) -> Tensor:
        """The point prediction [tasks, points, 1], or the logits [tasks, points, ways]."""

    def outputs_and_embeddings(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """From the same pass, also where it places x, [tasks, points, width], if it can say."""
        return self.outputs(x), None

    def distribution(self, x: Tensor) -> Mixture | None:
        """The predictive distribution of a value, if this predictor has one."""
        return None

    def samples(self, x: Tensor) -> Tensor | None:
        """Whole functions that it finds plausible, [tasks, functions, points], if it can say.

        With classes they are logits, with a last axis for the ways.
        """
        return None

    def attention(self, x: Tensor) -> Tensor | None:
        """How much each query draws on each support example, [tasks, points, examples], if any."""
        return None

    def adapted_weights(self) -> dict[str, Tensor] | None:
        """Return all the weights that adapting moves, each with a task axis, if it moves any."""
        return None


class MixturePredictor(Predictor):
    """A predictor whose point prediction is its distribution's mean."""

    @abstractmethod
    def distribution(self, x: Tensor) -> Mixture: ...

    def outputs(self, x: Tensor) -> Tensor:
        return self.distribution(x).mean[..., None]


class MetaLearner(nn.Module, ABC):
    """The parent of all that a recipe trains: learners, which predict, and agents, which act.

    It holds meta-parameters only. Adapting never changes it, so threads can share one.
    """

    about: ClassVar[About]
    Options: ClassVar[type[Settings]] = Settings
    trained: ClassVar[bool] = True  # false if there is nothing for the outer loop to learn

    default_steps = 1
    draw_size = 0
    training_draws = 1

    def __init__(self, family: Family, options: Any, generator: torch.Generator) -> None:
        """`options` is an instance of `Options`; `generator` seeds the initial weights."""
        super().__init__()
        self.family = family
        self.options = options

    @classmethod
    def supports(cls, family: Family) -> bool:
        return family.kind in cls.about.kinds

    @classmethod
    def defaults(cls, family: Family) -> dict[str, Any]:
        """The options whose defaults depend on the family."""
        return {}

    @property
    def most_ways(self) -> int | None:
        """A learner or network that tells classes apart by position has an option `ways`."""
        network = getattr(self.options, "network", None)
        return getattr(self.options, "ways", None) or getattr(network, "ways", None)

    @abstractmethod
    def validation_loss(self, episodes: Episodes) -> Tensor:
        """Return what picks the best checkpoint, for each task."""

    @abstractmethod
    def rehearse(self, episodes: Episodes) -> None:
        """Do the work of adapting to the episodes and answering them, so that it can be timed."""

    def warm_start(self, state: dict[str, Tensor]) -> None:
        """Copy another model's weights wherever their names and shapes match."""
        own = self.state_dict()
        shared = {k: v for k, v in state.items() if k in own and own[k].shape == v.shape}
        # A stray bias or step size in common would make a cold start pass for a warm one.
        matrices = {name for name, value in own.items() if value.dim() > 1}
        if not shared.keys() & (matrices or own.keys()):
            raise FewsightError(f"{self.about.name} has no weights in common with its start.")
        first = next((name for name in own if name in matrices), None)
        if first in state and first not in shared:
            raise FewsightError(
                f"{self.about.name} cannot start from that model: their first layers differ in "
                "shape, so the later ones would not fit together."
            )
        self.load_state_dict(shared, strict=False)

    def tune(self, validation: Episodes) -> None:
        """Set what is fitted on validation tasks rather than trained, such as a step size."""

    @property
    def departures(self) -> list[str]:
        """List the options of this model that make it adapt otherwise than `about.rule` says."""
        return []


class Learner(MetaLearner):
    """Turns a support set into a sequence of predictors.

    Randomness comes in as `draws`: standard normals, [tasks or 1, draws, draw_size].
    """

    bulky: ClassVar[bool] = False  # true if adapting keeps a state for each weight
    prediction_draws = 64

    @abstractmethod
    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        """Lazily yield the predictor before adapting, those on the way, and the answer."""

    def answer(
        self, support: Examples, steps: int | None = None, draws: Tensor | None = None
    ) -> Predictor:
        """The last predictor, by default after the usual steps and with the usual draws."""
        steps = self.default_steps if steps is None else steps
        draws = self.fixed_draws(support) if draws is None else draws
        return deque(self.adapt(support, steps, draws), maxlen=1)[0]

    def fixed_draws(self, support: Examples) -> Tensor:
        """The same draws on every call and device, so samples hold still during a drag."""
        size = (1, self.prediction_draws, self.draw_size)
        return torch.randn(size, generator=stream("prediction")).to(support.y)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """What training minimises, for each task: [tasks]."""
        return self.query_loss(self.answer(episodes.support, draws=draws), episodes.query)

    def validation_loss(self, episodes: Episodes) -> Tensor:
        return self.query_loss(self.answer(episodes.support), episodes.query)

    def query_loss(self, predictor: Predictor, query: Examples) -> Tensor:
        return self.family.space.loss(predictor.outputs(query.x), query)

    def rehearse(self, episodes: Episodes) -> None:
        self.answer(episodes.support).outputs(episodes.query.x)

    def check_ways(self, ways: int) -> None:
        if self.most_ways and ways > self.most_ways:
            raise FewsightError(
                f"{self.about.title} was built for at most {self.most_ways} classes, not {ways}."
            )

    def told_noise(self, noise: float) -> Self:
        """This learner given the true noise level, which only a reference may use."""
        return self

    @property
    def has_safety_net(self) -> bool:
        """A learner whose steps can diverge has an option `safety_net`."""
        return getattr(self.options, "safety_net", False)

    def without_safety_net(self) -> Self:
        """Return a view of this learner, with the same weights, whose steps nothing halves."""
        if not self.has_safety_net:
            return self
        plain = copy(self)
        plain.options = self.options.model_copy(update={"safety_net": False})
        return plain

    @torch.no_grad()
    def safety_net_acted(self, support: Examples, steps: int, answer: Predictor) -> Tensor:
        """Tell for each task whether `answer`, after `steps`, is other than the bare rule's."""
        if not self.has_safety_net:
            return support.mask.new_zeros(len(support.mask))
        plain = self.without_safety_net().answer(support, steps)
        return (plain.outputs(support.x) != answer.outputs(support.x)).flatten(1).any(1)

    def forward(self, episodes: Episodes, draws: Tensor) -> Tensor:
        return self.loss(episodes, draws)
