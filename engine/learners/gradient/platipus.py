"""PLATIPUS: MAML with a distribution over starting points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from engine.distributions import Mixture
from engine.errors import FewsightError
from engine.learners.base import SAMPLED_FUNCTIONS, About, MixturePredictor, Predictor
from engine.learners.calibration import Calibration
from engine.learners.gradient.coordinates import flat
from engine.learners.gradient.descent import gradients
from engine.learners.gradient.maml import MAML
from engine.learners.gradient.options import GradientOptions
from engine.learners.process.base import noise_level
from engine.networks.base import Weights
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import Family
from engine.tasks.own import OwnClasses
from engine.tasks.spaces import Classes

# The initial values of σ and γ. They are larger for the carrier: the extra inputs, or else the
# first layer's biases. Those are few, so they can carry a task's identity cheaply.
SPREAD, CARRIER_SPREAD = 0.01, 0.3
PULL, CARRIER_PULL = 1e-5, 0.003
# log σ and log γ are stored divided by this, so that they train this many times faster. Adam moves
# a parameter by about its learning rate a step, and they start far from their final values.
HASTE = 3.0
# The most that the step γ∇L may move a weight, so that an outlier cannot overflow the network.
FURTHEST = 10.0


class PlatipusOptions(GradientOptions):
    """Adds the weight of the KL term in the evidence lower bound."""

    kl_weight: float = Field(1.0, ge=0, description="1 gives the evidence lower bound itself")


@dataclass(frozen=True)
class SampledModels(Predictor):
    """Holds several adapted networks for each task, and averages their class probabilities."""

    learner: "Platipus"
    weights: Weights  # [tasks × draws, ...]
    support: Examples  # repeated likewise
    draws: int

    @property
    def passes_per_query(self) -> int:
        return self.draws

    def sampled_outputs(self, x: Tensor) -> Tensor:
        """Return each network's values or logits: [tasks, draws, points, outputs]."""
        inputs = x.repeat_interleave(self.draws, 0)
        return self.learner.outputs(self.weights, inputs, self.support).unflatten(0, (len(x), -1))

    def outputs(self, x: Tensor) -> Tensor:
        logits = self.sampled_outputs(x).mT  # with the queries last, the softmax is vectorised
        return logits.log_softmax(2).logsumexp(1).mT - math.log(self.draws)

    def samples(self, x: Tensor) -> Tensor:
        return self.sampled_outputs(x)

    def adapted_weights(self) -> Weights:
        weights = self.learner.network.named(self.weights)
        return {name: value.unflatten(0, (-1, self.draws)) for name, value in weights.items()}


class SampledValues(SampledModels):
    """Predicts values as the mean over the sampled networks."""

    def outputs(self, x: Tensor) -> Tensor:
        return self.sampled_outputs(x).mean(1)

    def samples(self, x: Tensor) -> Tensor:
        return self.sampled_outputs(x)[:, :SAMPLED_FUNCTIONS].flatten(2)

    def uncalibrated(self, x: Tensor) -> Mixture:
        """Return the equal mixture of the sampled values, with the learned noise around each."""
        noise = self.learner.noise(self._count())
        return Mixture.even(self.sampled_outputs(x).flatten(2), noise)

    def _count(self) -> Tensor:
        return self.support.count()[:: self.draws]


class SampledCurves(SampledValues, MixturePredictor):
    """Predicts one value with a calibrated mixture, whose mean is that of the sampled networks."""

    def distribution(self, x: Tensor) -> Mixture:
        return self.learner.calibration(self.uncalibrated(x), self._count())


class Platipus(MAML):
    """Is probabilistic MAML: it samples initial weights from a prior, then adapts each sample.

    A gradient step on the support set shifts the prior's mean.
    """

    Options = PlatipusOptions
    options: PlatipusOptions
    prediction_draws = 32
    about = About(
        name="platipus",
        title="PLATIPUS",
        group="Optimisation",
        paper="Finn, Xu and Levine (2018), Probabilistic Model-Agnostic Meta-Learning",
        idea="Adapts many sampled starting points, so that an ambiguous task gets many answers.",
        rule=r"\theta \sim \mathcal{N}\big(\mu - \gamma_p \nabla L^{\text{support}}(\mu),"
        r"\sigma^2\big), \quad \phi = \theta - \alpha \nabla L^{\text{support}}(\theta)",
        use_when="A few examples leave several different answers open, and you want to see them.",
        step="one gradient step on the support set, for each sampled model",
        kinds=("curve", "plane"),
        uncertainty="models adapted from sampled starting weights, plus learned noise, "
        "calibrated on validation tasks",
        colour="#BD2D7E",
    )

    def __init__(
        self, family: Family, options: PlatipusOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        if isinstance(family.space, Classes) and not self.network.ways:
            raise FewsightError("PLATIPUS needs a network with an output for each class.")
        self.laplace = None  # its bands come from its samples
        self.calibration = Calibration()
        self.draw_size = sum(value.numel() for value in self.network.initial.values())
        biases = (name for name in self.network.initial if name.endswith("_bias"))
        carrier = "context" if "context" in self.network.initial else next(biases, None)

        def per_weight(usual: float, carried: float) -> nn.Parameter:
            parts = [
                torch.full((value.numel(),), carried if name == carrier else usual)
                for name, value in self.network.initial.items()
            ]
            return nn.Parameter(torch.cat(parts).log() / HASTE)

        # The paper's σ, √v_q, γ_p and γ_q, as logarithms; μ is the network's starting point.
        self.prior_spread, self.posterior_spread = (
            per_weight(SPREAD, CARRIER_SPREAD) for _ in range(2)
        )
        self.prior_pull, self.posterior_pull = (per_weight(PULL, CARRIER_PULL) for _ in range(2))
        self.raw_noise = nn.Parameter(torch.zeros(2))

    @classmethod
    def supports(cls, family: Family) -> bool:
        """Tell whether it applies to `family`.

        A distribution over the head's weights needs a column of its own for each class.
        """
        return super().supports(family) and (
            not isinstance(family.space, Classes) or isinstance(family, OwnClasses)
        )

    def noise(self, count: Tensor) -> Tensor:
        """Return the learned noise level for support sets of size `count`: [tasks, 1, 1]."""
        return noise_level(self.raw_noise[0] + self.raw_noise[1] * count.log1p())[:, None, None]

    def prior(self, support: Examples) -> Normal:
        """Return p(θ | support), over all weights as one vector: [tasks, 1, weights]."""
        return self._shifted(support, self.prior_pull, self.prior_spread)

    def posterior(self, query: Examples) -> Normal:
        """Return q(θ | query), which only training uses."""
        return self._shifted(query, self.posterior_pull, self.posterior_spread)

    def _shifted(self, examples: Examples, pull: Tensor, spread: Tensor) -> Normal:
        start = self.network.start(examples)
        _, grads = gradients(self.objective(examples), start, second_order=torch.is_grad_enabled())
        centre = flat(start) - ((HASTE * pull).exp() * flat(grads)).clamp(-FURTHEST, FURTHEST)
        return _spread(centre, spread)

    def adapt(self, support: Examples, steps: int, draws: Tensor) -> Iterator[SampledModels]:
        """Yield the sampled models at each step, following the paper's Algorithm 2.

        Step 0 samples the prior before the support set shifts it.
        """
        self.check_ways(support.y.shape[-1])
        centre = flat(self.network.start(support))
        yield next(self._adapt_from(_spread(centre, self.prior_spread), support, 0, draws))
        if steps:
            path = self._adapt_from(self.prior(support), support, steps, draws)
            next(path)
            yield from path

    def _adapt_from(
        self, starts: Normal, support: Examples, steps: int, draws: Tensor
    ) -> Iterator[SampledModels]:
        initial, count = self.network.initial, draws.shape[1]
        drawn = starts.loc.addcmul(starts.scale, draws).flatten(0, 1)
        pieces = drawn.split([value.numel() for value in initial.values()], 1)
        start = {n: p.unflatten(1, initial[n].shape) for n, p in zip(initial, pieces, strict=True)}
        repeated = tree_map(lambda tensor: tensor.repeat_interleave(count, 0), support)
        kind = {0: SampledModels, 1: SampledCurves}.get(self.family.values, SampledValues)
        for weights in self.path(start, repeated, steps):
            yield kind(self, weights, repeated, count)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the negative evidence lower bound per query, as in the paper's Algorithm 1."""
        support, query = episodes.support, episodes.query
        prior, posterior = self.prior(support), self.posterior(query)
        *_, models = self._adapt_from(posterior, support, self.options.steps, draws)
        if isinstance(models, SampledValues):
            each = models.uncalibrated(query.x).log_prob(query.y.flatten(1))
            fit = -query.average(each.view_as(query.y).sum(-1))
        else:
            fit = self.query_loss(models, query)
        divergence = kl_divergence(posterior, prior).sum((1, 2))
        return fit + self.options.kl_weight * divergence / query.count()

    def tune(self, validation: Episodes) -> None:
        super().tune(validation)
        if self.family.values == 1:
            self.calibration.fit(self, validation)


def _spread(centre: Tensor, log_spread: Tensor) -> Normal:
    return Normal(centre[:, None], (HASTE * log_spread).exp(), validate_args=False)
