"""A weighted average of several learners' answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from engine.distributions import Mixture
from engine.learners.base import Learner, MixturePredictor, Predictor
from engine.learners.table.base import PointPredictor, TableLearner, highest_target, reference
from engine.settings import Settings
from engine.tasks.description import TableDescription
from engine.tasks.episode import Examples, precise
from engine.tasks.table import TableFamily


class Outputs(NamedTuple):
    """Holds a predictor's point answers, and their spread if that comes at no further cost."""

    centre: Tensor  # [..., 1] values, or [..., classes] log-probabilities
    std: Tensor  # [...], NaN if unknown

    @classmethod
    def of(cls, predictor: Predictor, x: Tensor) -> Self:
        """Ask a predictor about `x` [tasks, points, features]."""
        if isinstance(predictor, MixturePredictor):
            mixture = predictor.distribution(x)
            return cls(mixture.mean[..., None], mixture.std())
        centre = predictor.outputs(x)
        unknown = torch.full_like(centre[..., 0], torch.nan)
        return cls(centre.log_softmax(-1) if centre.shape[-1] > 1 else centre, unknown)


class Share(Settings):
    """Holds a learner's weight in a blend, and the `smear` that turns its answers into means."""

    weight: float = Field(gt=0, le=1)
    smear: float = Field(0.0, ge=0)


def blended(
    members: Sequence[Outputs], shares: Sequence[Share], table: TableDescription, highest: Tensor
) -> Outputs:
    """Average the members' probabilities, or their means in the user's units.

    The members' disagreement adds to the spread.
    """
    centres, stds = (torch.stack(parts, -1) for parts in zip(*members, strict=True))
    weights = centres.new_tensor([share.weight for share in shares])
    if table.target.levels:
        return Outputs((centres + weights.log()).logsumexp(-1), stds[..., 0])
    own, top = precise((centres[..., 0, :].unbind(-1), highest))
    means = (
        table.expected(c.numpy(), top.numpy(), s.smear) for c, s in zip(own, shares, strict=True)
    )
    mean = np.average(list(means), 0, [share.weight for share in shares])
    centre = centres.new_tensor(table.target.scaled(mean))[..., None]
    within = (stds.square().nan_to_num() @ weights) / (stds.isfinite().to(weights) @ weights)
    between = (centres[..., 0, :] - centre).square() @ weights
    return Outputs(centre, (within.nan_to_num(1.0) + between).sqrt())


class Member(Share):
    """Names one of a blend's learners, with its options."""

    learner: str
    options: dict[str, Any]


class BlendOptions(Settings):
    """Lists a blend's members."""

    members: tuple[Member, ...] = Field(min_length=1, max_length=20)


@dataclass(frozen=True)
class BlendPredictor(MixturePredictor):
    """Predicts a value with one Gaussian that has the members' mean and variance."""

    learner: "Blend"
    members: list[Predictor]
    highest: Tensor

    def answers(self, x: Tensor) -> Outputs:
        """Return the members' weighted answers."""
        members, learner = [Outputs.of(member, x) for member in self.members], self.learner
        return blended(members, learner.options.members, learner.family.table, self.highest)

    def distribution(self, x: Tensor) -> Mixture:
        centre, std = self.answers(x)
        return Mixture.even(centre.mT, std[:, None])


class Blend(TableLearner):
    """Lets each member adapt in its own way, and averages what they say."""

    Options = BlendOptions
    options: BlendOptions
    about = reference(
        name="blend",
        title="Blend",
        paper="Breiman (1996), Stacked Regressions",
        idea="Averages the other methods, with the weights that did best on validation tasks.",
        rule=r"\mu(x) = \sum_m w_m \mu_m(x), \quad w_m \ge 0, \quad \sum_m w_m = 1",
        use_when="You want the best answer, and need not explain it by one method.",
        uncertainty="the errors that it made on validation tasks",
        colour="#D1345B",
    )

    def __init__(
        self, family: TableFamily, options: BlendOptions, generator: torch.Generator
    ) -> None:
        from engine.learners import learner_named  # the registry lists this class

        super().__init__(family, options, generator)
        self.learners: list[Learner] = []
        for member in options.members:
            kind: Any = learner_named(member.learner, family)
            self.learners.append(kind(family, kind.Options.checked(member.options), generator))
        self.members = nn.ModuleList(self.learners)

    def condition(self, support: Examples, draws: Tensor) -> Predictor:
        members = [each.answer(support) for each in self.learners]
        predictor = BlendPredictor(self, members, highest_target(support)[:, None])
        return (
            PointPredictor(lambda x: predictor.answers(x).centre) if self.classifies else predictor
        )
