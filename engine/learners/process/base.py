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

# The option of a process that uses Fourier features only if it is set, and raw inputs otherwise.
OptionalFourierFeatures = Annotated[
    int | None,
    Field(ge=1, le=256, exclude_if=unset, description="Learned frequencies that encode an input"),
]


class ProcessOptions(Settings):
    """Holds the width and the input and output gains of a neural process."""

    width: int = Field(96, ge=4, le=512, multiple_of=4, description="Width of the hidden layers")
    input_gain: float = Field(1.0, gt=0, description="Inputs are multiplied by this")
    output_gain: float = Field(1.0, gt=0, description="The size of a typical value")


class OnePassLearner(Learner):
    """Adapts in one pass, so it has only two predictors: its prior and its posterior."""

    @abstractmethod
    def condition(self, support: Examples, draws: Tensor) -> Predictor:
        """Return the predictor given the support set. An empty set gives the prior."""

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
        """Return the queries' mean negative log-likelihood, or with no density the usual loss."""
        query = episodes.query
        distribution = self.answer(episodes.support).distribution(query.x)
        if distribution is None:
            return super().validation_loss(episodes)
        return -query.average(distribution.log_prob(query.y[..., 0]))


def noise_level(raw: Tensor) -> Tensor:
    """Turn a network's raw output into a standard deviation above the noise floor."""
    return NOISE_FLOOR + softplus(raw)


def summary(encodings: Tensor, examples: Examples) -> Tensor:
    """Return a set's mean encoding and a feature for its size, which the mean alone would hide."""
    scarcity = (1 + examples.count()).rsqrt()[:, None]
    return torch.cat([examples.average(encodings), scarcity], -1)
