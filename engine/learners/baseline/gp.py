"""The classical baseline: a Gaussian process with hyperparameters fitted to the tasks."""

import math
from dataclasses import dataclass, replace

import scipy  # loads a submodule on first use, which keeps it off the way to the first chart
import torch
from torch import Tensor

from engine.distributions import NOISE_FLOOR
from engine.learners.base import SAMPLED_FUNCTIONS, About
from engine.learners.baseline.kernels import SCALES, SHAPES, KernelPosterior
from engine.learners.process.base import OnePassLearner
from engine.settings import Settings
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import Parameter
from engine.tasks.gaussian import RadialFamily

FITTED_TASKS = 400
ROUNDS = 30  # of expectation-maximisation
OPEN_MIND = 1e-3  # the prior mass that stays spread over every kernel


@dataclass(frozen=True, kw_only=True)
class AnyLength(RadialFamily):
    """Is an RBF family whose length scales may lie orders of magnitude apart.

    One set of Fourier frequencies cannot serve them all, so each length scale has its own.
    """

    normals: int = 320

    def frequencies(self, shape: Tensor, index: Tensor, reach: float) -> Tensor:
        period = 3 * (self.x_range[1] - self.x_range[0]) + reach * shape
        return (index + 0.5) * (2 * math.pi / period)


class FittedGP(OnePassLearner):
    """Is an RBF Gaussian process whose hyperparameters come from other tasks, by empirical Bayes.

    Those tasks give the noise level, and a prior over length scales and output scales.
    """

    trained = False
    prediction_draws = SAMPLED_FUNCTIONS
    family: CurveFamily
    noise: Tensor
    log_prior: Tensor  # [shapes, scales]
    about = About(
        name="gp",
        title="Gaussian process",
        group="Reference",
        paper="Rasmussen and Williams (2006), Gaussian Processes for Machine Learning",
        idea="Assumes only a smooth curve, and learns from other tasks how smooth and how large.",
        rule=r"\mu(x) = k_x^\top (K + \sigma^2 I)^{-1} y, \quad "
        r"k(x, x') = s^2 e^{-(x - x')^2 / 2\ell^2}",
        use_when="Your curves share smoothness rather than shape, or you have few tasks.",
        step=None,
        kinds=("curve",),
        uncertainty="the exact posterior of an RBF kernel, averaged over fitted hyperparameters",
        colour="#756B4F",
        dash="longdash",
    )

    def __init__(self, family: CurveFamily, options: Settings, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.height = family.y_range[1] - family.y_range[0]
        self.register_buffer("noise", torch.tensor(self.height / 100))
        self.register_buffer("log_prior", torch.zeros(SHAPES, SCALES))
        self.draw_size = KernelPosterior.draw_size(self.kernels(0.0))

    def kernels(self, noise: float) -> AnyLength:
        """Return a family of RBF kernels that covers every plausible scale for these curves."""
        span = self.family.x_range[1] - self.family.x_range[0]
        ranges = (
            Parameter("scale", "Scale", self.height / 70, 1.5 * self.height),
            Parameter("length", "Length scale", span / 60, 5 * span),
        )
        kernels = AnyLength(name="gp", title="", description="", parameters=ranges, noise=noise)
        return replace(kernels, x_range=self.family.x_range)

    def condition(self, support: Examples, draws: Tensor) -> KernelPosterior:
        return KernelPosterior(self.kernels(float(self.noise)), support, draws, self.log_prior)

    def tune(self, validation: Episodes) -> None:
        """Fit the noise and the prior by maximising the marginal likelihood of whole tasks."""
        tasks = tree_map(lambda t: t[:FITTED_TASKS], validation.support.joined(validation.query))
        posterior = self.condition(tasks, self.fixed_draws(tasks))

        def fit(log_noise: float) -> tuple[float, Tensor]:
            return _most_likely_prior(posterior.evidence(math.exp(log_noise)).flatten(1))

        bounds = math.log(NOISE_FLOOR), math.log(max(self.height / 4, 2 * NOISE_FLOOR))
        best = scipy.optimize.minimize_scalar(
            lambda v: -fit(v)[0], bounds=bounds, options={"xatol": 0.01}
        ).x
        self.noise.fill_(math.exp(best))
        self.log_prior.copy_(fit(best)[1].view_as(self.log_prior))


def _most_likely_prior(evidence: Tensor) -> tuple[float, Tensor]:
    """Fit a prior over kernels to log-likelihoods [tasks, kernels] by expectation-maximisation.

    Return the mean log marginal likelihood of a task, and the log-prior.
    """
    prior = torch.full_like(evidence[0], 1 / evidence.shape[1])
    for _ in range(ROUNDS):
        prior = (evidence + prior.log()).softmax(1).mean(0) + OPEN_MIND / len(prior)
    return float((evidence + prior.log()).logsumexp(1).mean()), prior.log()
