"""What neural processes have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import softplus

from engine.distributions import NOISE_FLOOR
from engine.learners.base import Learner, Predictor
from engine.settings import Settings, unset
from engine.tasks.episode import Episodes, Examples

# For a process that reads its inputs as they are unless this is set.
OptionalFourierFeatures = Annotated[
    int | None,
    Field(ge=1, le=256, exclude_if=unset, description="Learned frequencies that encode an input"),
]


class ProcessOptions(Settings):
    width: int = Field(96, ge=4, le=512, multiple_of=4, description="Width of the hidden layers")
    input_gain: float = Field(1.0, gt=0, description="Inputs are multiplied by this")
    output_gain: float = Field(1.0, gt=0, description="The size of a typical value")


class OnePassLearner(Learner):
    """Has two predictors: its prior, and what it believes after reading the support set."""

    @abstractmethod
    def condition(self, support: Examples, draws: Tensor) -> Predictor: ...

    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[Predictor]:
        yield self.condition(support.emptied(), draws)
        if steps:
            yield self.condition(support, draws)

    def answer(
        self, support: Examples, steps: int | None = None, draws: Tensor | None = None
    ) -> Predictor:
        # Skips the prior, which training would otherwise compute and throw away.
        draws = self.fixed_draws(support) if draws is None else draws
        return self.condition(support.emptied() if steps == 0 else support, draws)

    def validation_loss(self, episodes: Episodes) -> Tensor:
        query = episodes.query
        distribution = self.answer(episodes.support).distribution(query.x)
        if distribution is None:
            return super().validation_loss(episodes)
        return -query.average(distribution.log_prob(query.y[..., 0]))


def noise_level(raw: Tensor) -> Tensor:
    """A network's raw output as a standard deviation."""
    return NOISE_FLOOR + softplus(raw)


def summary(encodings: Tensor, examples: Examples) -> Tensor:
    """A set's mean encoding, and its size, which the mean alone would hide."""
    scarcity = (1 + examples.count()).rsqrt()[:, None]
    return torch.cat([examples.average(encodings), scarcity], -1)
