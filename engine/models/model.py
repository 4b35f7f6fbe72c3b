"""A stored model as users meet it: lists, arrays, tensors or frames in, NumPy out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from numbers import Integral
from os import PathLike, path
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn import Module

from engine.device import choose_device
from engine.display.result import Result
from engine.display.series import Series
from engine.errors import FewsightError
from engine.files import write_atomically
from engine.learners.base import Learner, MetaLearner, Predictor
from engine.learners.control.base import Agent
from engine.learners.halvings import Halvings
from engine.models import store
from engine.models.card import Card
from engine.models.encoding import encoding_for
from engine.models.encoding.base import Encoding, Inputs, Targets
from engine.models.encoding.labels import ClassPrediction
from engine.models.encoding.prediction import Origin
from engine.models.encoding.values import ValuePrediction
from engine.models.practice import Effort, Practice, practise
from engine.models.showcase import showcase
from engine.models.zipped import is_archive, unzipped, zipped
from engine.tasks.family import Family
from engine.threads import one_thread
from engine.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from engine.models.many import Answers
    from engine.tables import Conventions
    from engine.tables.table import Source

MOST_STEPS = 10_000
FEW_EXAMPLES, FEW_QUERIES = 256, 4096  # up to these, a small model gains nothing from more threads


@dataclass(frozen=True, repr=False)
class Adapted(Result):
    """Is a model adapted to one support set. It answers any number of queries."""

    predictor: Predictor
    encoding: Encoding
    learner: Learner
    steps: int
    series: Series
    small: bool = False  # whether the model and its support set need only one thread
    safety_net_acted: bool = False  # whether a step would have diverged, and was shortened

    def predict(self, x: Inputs) -> ValuePrediction | ClassPrediction:
        """Predict at the inputs `x`.

        Predicted values have `mean`, `std` and `interval`; predicted classes have `labels` and
        `probabilities`.
        """
        with torch.no_grad(), one_thread(self.small):
            prediction = self.encoding.predict(self.predictor, x)
        prediction.small = self.small and len(prediction) <= FEW_QUERIES
        given = cast("pd.DataFrame", x).copy() if hasattr(x, "iloc") else None
        prediction.origin = Origin(self.series, self.encoding, given)
        return prediction

    def predict_values(self, x: Inputs) -> ValuePrediction:
        """Predict as `predict` does, and raise an error unless the answers are values."""
        if not isinstance(prediction := self.predict(x), ValuePrediction):
            raise FewsightError("This model predicts classes, not values.")
        return prediction

    def predict_classes(self, x: Inputs) -> ClassPrediction:
        """Predict as `predict` does, and raise an error unless the answers are classes."""
        if not isinstance(prediction := self.predict(x), ClassPrediction):
            raise FewsightError("This model predicts values, not classes.")
        return prediction

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """Copy every weight that adapting moves. PLATIPUS has a first axis for its samples."""
        weights = self.predictor.adapted_weights()
        if weights is None:
            raise FewsightError(f"{self.learner.about.title} adapts without changing any weights.")
        return {name: value[0].detach().cpu().numpy().copy() for name, value in weights.items()}

    def to_frame(self) -> "pd.DataFrame":
        """Return the support set, with the adapted model's answer for each example."""
        import pandas as pd

        from engine.models.many import beside

        inputs, targets = self.encoding.shown()
        given = pd.DataFrame(inputs.columns() | targets.columns(), range(len(inputs)))
        if not len(inputs):
            return given
        prediction = self.predict(self.encoding.own_inputs())
        if isinstance(prediction, ClassPrediction):  # so that they compare with its labels
            given[targets.variables[0].name] = prediction.classes[targets.values[:, 0].astype(int)]
        return beside(given, prediction.to_frame().iloc[:, len(inputs.variables) :])

    def plot(self) -> "go.Figure":
        """Draw the adapted curve or decision regions, or else the answers for the support set."""
        return self.predict(self.encoding.probe()).plot()

    def _summary(self) -> str:
        examples = counted(int(self.encoding.support.mask.sum()), "example")
        steps = f" in {counted(self.steps, 'step')}" if self.series.about.step else ""
        state = f"adapted to {examples}{steps}" if self.steps else f"before adapting to {examples}"
        return f"{self.series.title}, {state}"


@dataclass(frozen=True, repr=False)
class Model(Result):
    """Is a loaded model. Adapting never changes it, so one instance can serve many threads."""

    card: Card
    learner: MetaLearner
    device: torch.device

    @classmethod
    def load(
        cls, name: str | PathLike[str], *, device: str | None = None, network: Module | None = None
    ) -> Self:
        """Load a model by its name, its folder or its zip archive, given any `network` of yours."""
        if path.isfile(name):  # noqa: PTH113 (Path's raises on an overlong name)
            (card, state), source = unzipped(Path(name)), Path(name).name
        else:
            folder = store.locate(name)
            (card, state), source = store.read(folder), str(folder)
        return cls.of(card, state, choose_device(device, small=card.small), source, network)

    @classmethod
    def of(
        cls,
        card: Card,
        state: store.State,
        device: torch.device,
        source: str = "",
        network: Module | None = None,
    ) -> Self:
        """Build the model of a card and its weights, frozen and in evaluation mode."""
        learner = card.recipe.build(module=network)
        # A weights file shared with another model may hold more than this learner uses.
        expected = learner.state_dict()
        for key, value in expected.items():
            sized = not key.endswith("_extra_state")  # PyTorch's name for state of any size
            if key not in state or (sized and state[key].shape != value.shape):
                holder = "its card" if network is None else "this network"
                raise FewsightError(f"The weights in {source} do not fit {holder}, at {key}.")
        learner.load_state_dict({key: state[key] for key in expected})
        return cls(card, learner.to(device).eval().requires_grad_(False), device)

    def save(self, path: str | PathLike[str], *, replace: bool = False) -> None:
        """Write the model for `engine.load`: as a folder, or as an archive if it ends in .zip."""
        if not is_archive(path := Path(path)):
            store.write(path, self.card, dict(self.learner.state_dict()), replace=replace)
        elif replace or not path.exists():
            write_atomically(path, self.zipped())
        else:
            raise FewsightError(
                f"{path} exists. Choose another name, or replace it with --force (replace=True)."
            )

    def zipped(self) -> bytes:
        """Return the model as a zip archive that `engine.load` opens."""
        return zipped(self.card, dict(self.learner.state_dict()))

    @property
    def name(self) -> str:
        """The name on the model's card, `family/learner[@variant]`."""
        return self.card.name

    @property
    def family(self) -> Family:
        """The task family that the model was built for."""
        return self.learner.family

    @property
    def series(self) -> Series:
        """The title, colour and dash that charts give the model."""
        return Series(self.learner.about, self.card.recipe.variant or "")

    def adapt(
        self, x: Inputs, y: Targets, steps: int | None = None, *, noise: float | None = None
    ) -> Adapted:
        """Learn from a support set. `noise`, the true noise level, is for the Bayes reference."""
        learner, encoding, steps = self._prepare(x, y, steps, noise)
        small = self._is_small(encoding)
        with torch.no_grad(), one_thread(small), Halvings().watching() as halvings:
            predictor = learner.answer(encoding.support, steps)
        return Adapted(predictor, encoding, learner, steps, self.series, small, bool(halvings))

    @torch.no_grad()
    def trace(
        self, x: Inputs, y: Targets, steps: int | None = None, *, noise: float | None = None
    ) -> Iterator[Adapted]:
        """Adapt as `adapt` does, but yield the model before adapting and after each step."""
        learner, encoding, steps = self._prepare(x, y, steps, noise)
        support, small = encoding.support, self._is_small(encoding)
        predictors = learner.adapt(support, steps, learner.fixed_draws(support))
        halvings, series = Halvings(), self.series
        for step in count():
            with one_thread(small), halvings.watching():  # but not while the caller has its turn
                if (predictor := next(predictors, None)) is None:
                    return
            yield Adapted(predictor, encoding, learner, step, series, small, bool(halvings))

    def predict(
        self,
        support: "Source",
        query: "Source",
        *,
        task: str | Sequence[str] | None = None,
        steps: int | None = None,
        **conventions: str | None,
    ) -> "pd.DataFrame":
        """Answer many tasks at once, from two data frames or files, with a row for each query.

        `task` names the columns that tell tasks apart, by default those of the fitted table. The
        `conventions` are those of `engine.fit`, such as `decimal` and `dates`.
        """
        from engine.tables import Conventions

        return self.answers(support, query, task, steps, Conventions.checked(conventions)).logged()

    def answers(
        self,
        support: "Source",
        query: "Source",
        task: str | Sequence[str] | None,
        steps: int | None,
        conventions: "Conventions",
    ) -> "Answers":
        """Answer as `predict` does, but return the notes that it would log."""
        from engine.models.many import answer_tables  # pandas is slow to import

        task = [task] if isinstance(task, str) else task
        learner, steps = self.from_examples, self._steps(steps)
        return answer_tables(learner, support, query, task, steps, conventions, self.device)

    def practise(
        self,
        goal: ArrayLike,
        steps: int | None = None,
        *,
        rollouts: int | None = None,
        seed: int = 0,
    ) -> Practice:
        """Let an agent act in the task with this goal, and adapt to the rewards that it meets."""
        agent = self.learner
        if not isinstance(agent, Agent):
            raise FewsightError(f"{self.name} learns from examples. Call adapt(x, y).")
        steps = agent.default_steps if steps is None else steps
        rollouts = agent.family.rollouts if rollouts is None else rollouts
        effort = Effort.checked({"steps": steps, "rollouts": rollouts, "seed": seed})
        return practise(agent, goal, effort, self.device, self.series)

    @property
    def from_examples(self) -> Learner:
        """The learner, if it adapts to examples. For an agent, this raises an error."""
        if not isinstance(self.learner, Learner):
            raise FewsightError(
                f"{self.name} learns by acting, not from examples. Watch it on the Control page, "
                "or call practise(goal) in Python."
            )
        return self.learner

    @property
    def encoding(self) -> type[Encoding]:
        """The class that converts between a user's values and this family's tensors."""
        return encoding_for(self.from_examples.family)

    def to_frame(self) -> "pd.DataFrame":
        """Return the main facts of the card as one row, so that several models' can be joined."""
        import pandas as pd

        card, score = self.card, self.card.validation
        facts = {
            "learner": self.learner.about.title,
            "family": self.family.title,
            "parameters": card.parameters,
            "training seconds": card.training_seconds,
            "steps": self.learner.default_steps,
            "benchmark": score.benchmark,
            "metric": score.metric,
            "validation": score.value,
        }
        return pd.DataFrame(facts, pd.Index([self.name], name="model"))

    def plot(self) -> "go.Figure":
        """Draw its answer to one task of its family or, for your own tasks, its prior."""
        return showcase(self)

    def _summary(self) -> str:
        card = self.card
        return f"{self.name}, {card.parameters:,} parameters, validation {card.validation.summary}"

    def _sentences(self) -> list[str]:
        told = self.learner.about.idea, self.card.recipe.note, self.card.terms
        return [sentence for sentence in told if sentence]

    def _table(self) -> "pd.DataFrame":
        return self.to_frame().reset_index(drop=True)

    @cached_property
    def _small(self) -> bool:
        return self.card.small

    def _is_small(self, encoding: Encoding) -> bool:
        return self._small and encoding.support.x.shape[1] <= FEW_EXAMPLES

    def _steps(self, steps: int | None) -> int:
        steps = self.learner.default_steps if steps is None else steps
        if not isinstance(steps, Integral) or not 0 <= steps <= MOST_STEPS:
            raise FewsightError(
                f"steps must be a whole number from 0 to {MOST_STEPS}, not {steps}."
            )
        return int(steps)

    def _prepare(
        self, x: Inputs, y: Targets, steps: int | None, noise: float | None
    ) -> tuple[Learner, Encoding, int]:
        steps = self._steps(steps)
        if noise is not None and not 0 <= noise < float("inf"):
            raise FewsightError(f"noise must be a standard deviation of 0 or more, not {noise}.")
        learner = self.from_examples if noise is None else self.from_examples.told_noise(noise)
        return learner, self.encoding(self.family, x, y, self.device), steps
