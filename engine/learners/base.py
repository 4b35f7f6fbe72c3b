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
from engine.learners.halvings import Halvings
from engine.settings import Settings
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family, Kind, stream

SAMPLED_FUNCTIONS = 12


@dataclass(frozen=True, kw_only=True)
class About:
    """Holds what pages, the command line and the contract tests know about a learner."""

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
    oracle: bool = False  # true if it is told what the others must infer, so it is no fair rival
    control_for: str | None = None  # the learner that this is an ablation of, and so no rival to
    sequential: bool = False  # true if its steps read the examples in turn, up to the last one
    example_order_matters: bool = False
    class_order_matters: bool = False
    colour: str
    dash: Literal["solid", "dash", "dot", "dashdot", "longdash"] = "solid"

    def takes(self, family: Family) -> bool:
        """Tell whether the family's tasks are of a kind that the learner is made for."""
        return not set(family.kinds).isdisjoint(self.kinds)


class Predictor(ABC):
    """Answers queries for a batch of tasks, and is immutable.

    Inputs are [tasks, points, ...], and no answer depends on another query.
    """

    @property
    def passes_per_query(self) -> int:
        """How many networks each query passes through."""
        return 1

    @abstractmethod
    def outputs(self, x: Tensor) -> Tensor:
        """Return the point prediction [tasks, points, 1], or the logits [tasks, points, ways]."""

    def outputs_and_embeddings(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the outputs and any embeddings of x from that pass: [tasks, points, width]."""
        return self.outputs(x), None

    def distribution(self, x: Tensor) -> Mixture | None:
        """Return the predictive distribution of the value at x, if this predictor has one."""
        return None

    def samples(self, x: Tensor) -> Tensor | None:
        """Return whole sampled functions at x, [tasks, functions, points], if it can sample.

        With classes they are logits, with a last axis for the ways.
        """
        return None

    def attention(self, x: Tensor) -> Tensor | None:
        """Return each query's attention over the support set, if any: [tasks, points, examples]."""
        return None

    def adapted_weights(self) -> dict[str, Tensor] | None:
        """Return all the weights that adapting moves, each with a task axis, if it moves any."""
        return None


class MixturePredictor(Predictor):
    """Is a predictor whose point prediction is its distribution's mean."""

    @abstractmethod
    def distribution(self, x: Tensor) -> Mixture:
        """Return the predictive distribution of the value at x, which is never None."""

    def outputs(self, x: Tensor) -> Tensor:
        return self.distribution(x).mean[..., None]


class MetaLearner(nn.Module, ABC):
    """Is the parent of all that a recipe trains: learners, which predict, and agents, which act.

    It holds meta-parameters only. Adapting never changes it, so threads can share one.
    """

    about: ClassVar[About]
    Options: ClassVar[type[Settings]] = Settings
    trained: ClassVar[bool] = True  # false if there is nothing for the outer loop to learn
    most_values: ClassVar[float] = 1  # in the target of one example

    default_steps = 1
    draw_size = 0
    training_draws = 1

    def __init__(self, family: Family, options: Any, generator: torch.Generator) -> None:
        """Keep the family and an instance of `Options`. `generator` seeds the initial weights."""
        super().__init__()
        self.family = family
        self.options = options

    @classmethod
    def supports(cls, family: Family) -> bool:
        """Tell whether this learner can be used on the tasks of `family`."""
        return cls.about.takes(family) and family.values <= cls.most_values

    @classmethod
    def defaults(cls, family: Family) -> dict[str, Any]:
        """Return the defaults of the options that depend on the family."""
        return {}

    @property
    def most_ways(self) -> int | None:
        """The most classes that a task may have, or None if there is no limit.

        The limit is the option `ways` of a learner or network that tells classes apart by position.
        """
        network = getattr(self.options, "network", None)
        return getattr(self.options, "ways", None) or getattr(network, "ways", None)

    @abstractmethod
    def validation_loss(self, episodes: Episodes) -> Tensor:
        """Return each task's loss for choosing the best checkpoint: [tasks]."""

    @abstractmethod
    def rehearse(self, episodes: Episodes) -> None:
        """Adapt to the episodes and answer them, discarding the result, so that it can be timed."""

    def warm_start(self, state: dict[str, Tensor]) -> None:
        """Copy another model's weights wherever their names and shapes match."""
        own = self.state_dict()
        shared = {k: v for k, v in state.items() if k in own and own[k].shape == v.shape}
        # Require a shared matrix: copying only a bias or a step size would not be a warm start.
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
        """The options of this model that make it adapt otherwise than `about.rule` says."""
        return []


class Learner(MetaLearner):
    """Turns a support set into a sequence of predictors.

    Randomness comes in as `draws`: standard normals, [tasks or 1, draws, draw_size].
    """

    bulky: ClassVar[bool] = False  # true if adapting keeps a state for each weight
    prediction_draws = 64

    @abstractmethod
    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        """Lazily yield the predictor before adapting, any intermediate ones, and the final one."""

    def answer(
        self, support: Examples, steps: int | None = None, draws: Tensor | None = None
    ) -> Predictor:
        """Adapt and return the final predictor, by default with `default_steps` and fixed draws."""
        steps = self.default_steps if steps is None else steps
        draws = self.fixed_draws(support) if draws is None else draws
        return deque(self.adapt(support, steps, draws), maxlen=1)[0]

    def fixed_draws(self, support: Examples) -> Tensor:
        """Return draws that are the same on every call and device.

        Sampled functions then stay steady while a user drags a point.
        """
        size = (1, self.prediction_draws, self.draw_size)
        return torch.randn(size, generator=stream("prediction")).to(support.y)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return each task's meta-training loss: [tasks]."""
        return self.query_loss(self.answer(episodes.support, draws=draws), episodes.query)

    def validation_loss(self, episodes: Episodes) -> Tensor:
        return self.query_loss(self.answer(episodes.support), episodes.query)

    def query_loss(self, predictor: Predictor, query: Examples) -> Tensor:
        """Return each task's mean loss of `predictor` on the queries: [tasks]."""
        return self.family.space.loss(predictor.outputs(query.x), query)

    def rehearse(self, episodes: Episodes) -> None:
        self.answer(episodes.support).outputs(episodes.query.x)

    def check_ways(self, ways: int) -> None:
        """Raise an error if `ways` is more classes than this learner was built for."""
        if self.most_ways and ways > self.most_ways:
            raise FewsightError(
                f"{self.about.title} was built for at most {self.most_ways} classes, not {ways}."
            )

    def told_noise(self, noise: float) -> Self:
        """Return this learner given the true noise level, which only a reference may use."""
        return self

    @property
    def has_safety_net(self) -> bool:
        """Whether the option `safety_net` is on. Only learners whose steps can diverge have it."""
        return getattr(self.options, "safety_net", False)

    def without_safety_net(self) -> Self:
        """Return a view of this learner that shares its weights and has the safety net off."""
        if not self.has_safety_net:
            return self
        plain = copy(self)
        plain.options = self.options.model_copy(update={"safety_net": False})
        return plain

    @torch.no_grad()
    def safety_net_acted(self, support: Examples) -> Tensor:
        """Adapt as usual, and tell for each task whether the safety net shortened a step."""
        with Halvings().watching() as halvings:
            self.answer(support)
        return halvings.by_task(len(support.x))

    def forward(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return `loss`, so that calling the module computes the training loss."""
        return self.loss(episodes, draws)
