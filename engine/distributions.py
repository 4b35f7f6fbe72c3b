"""Predictive distributions over real values. Every tensor has a leading task axis."""

import math
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

NOISE_FLOOR = 0.01  # shared by every learner, or log-likelihoods could not be compared
LEVEL = 0.95  # the interval that is calibrated and scored
BISECTIONS = 9  # of a quantile's bracket, followed by one linear interpolation
BINS = 48  # many components of equal scale are merged into this many before a quantile search
NODES = tuple(0.6 * (index - 5.5) for index in range(12))  # normal scores, to integrate quantiles


@dataclass(frozen=True)
class Mixture:
    """Holds a weighted mixture of Gaussians at each input, with observation noise kept apart."""

    means: Tensor  # [tasks, components, points]
    spreads: Tensor  # the function's standard deviation in a component; broadcasts to means
    noise: Tensor  # a new observation's own standard deviation; broadcasts to means
    log_weights: Tensor  # [tasks, components, 1 or points], normalised

    @classmethod
    def even(cls, means: Tensor, noise: Tensor, spreads: Tensor | None = None) -> Self:
        """Build a mixture of equal weights, as for Monte Carlo draws or a single Gaussian."""
        log_weights = torch.full_like(means[..., :1], -math.log(means.shape[1]))
        return cls(
            means, torch.zeros_like(noise) if spreads is None else spreads, noise, log_weights
        )

    @classmethod
    def split(cls, means: Tensor, scales: Tensor, log_weights: Tensor, noise: float) -> Self:
        """Build a mixture from total standard deviations, which include the observation noise.

        Whatever variance exceeds that of `noise` is uncertainty about the function.
        """
        own = scales.clamp_max(max(noise, NOISE_FLOOR))
        return cls(
            means, (scales.square() - own.square()).clamp_min(1e-12).sqrt(), own, log_weights
        )

    def to(self, like: Tensor) -> Self:
        """Return the mixture on the device and in the precision of `like`."""
        return type(self)(*(part.to(like) for part in vars(self).values()))

    def blurred(self, share: Tensor) -> Self:
        """Smooth the mixture into a kernel density with the same mean and variance (West, 1993).

        The kernel's width is `share` of the standard deviation between components, whose means
        shrink towards the overall mean to make up for it.
        """
        mean = self.mean[:, None]
        offsets = self.means - mean
        between = self._average(offsets.square()).sqrt()[:, None]
        return replace(
            self,
            means=mean + offsets * (1 - share.square()).sqrt(),
            spreads=torch.hypot(self.spreads, share * between),
        )

    def stretched(self, factor: Tensor) -> Self:
        """Return the mixture scaled about its mean to be `factor` times as wide."""
        mean = self.mean[:, None]
        means, noise = mean + factor * (self.means - mean), factor * self.noise
        return type(self)(
            means, factor * self.spreads, noise.clamp_min(NOISE_FLOOR), self.log_weights
        )

    @property
    def mean(self) -> Tensor:
        """The predictive mean: [tasks, points]."""
        return self._average(self.means)

    def std(self, observed: bool = True) -> Tensor:
        """Return the standard deviation of a new observation, or of the function itself."""
        between = (self.means - self.mean[:, None]).square()
        return self._average(between + self.scales(observed).square()).sqrt()

    def scales(self, observed: bool = True) -> Tensor:
        """Return each component's standard deviation, including the noise if `observed`."""
        return torch.hypot(self.spreads, self.noise) if observed else self.spreads.clamp_min(1e-6)

    def log_prob(self, y: Tensor) -> Tensor:
        """Return the marginal log-density of each observation in `y` [tasks, points]."""
        scales = self.scales()
        densities = -0.5 * ((y[:, None] - self.means) / scales).square() - scales.log()
        return _log_sum(densities + self.log_weights) - 0.5 * math.log(2 * math.pi)

    def cdf(self, y: Tensor, observed: bool = True) -> Tensor:
        """Return the probability below `y` [..., tasks, points]."""
        z = (y.unsqueeze(-2) - self.means) / (self.scales(observed) * math.sqrt(2))
        return self._average(0.5 + 0.5 * z.erf())

    @torch.no_grad()
    def quantiles(self, levels: tuple[float, ...], observed: bool = True) -> Tensor:
        """Return the mixture's own quantiles, not a fitted Gaussian's: [levels, tasks, points]."""
        # In float64, so that levels near 0 and 1 stay apart from them.
        scores = torch.special.ndtri(torch.tensor(levels, dtype=torch.float64))
        scores = scores.to(self.means)[:, None, None]
        scales = self.scales(observed)
        if self.means.shape[1] == 1:
            return self.means[:, 0] + scales[:, 0] * scores
        mean, std = self.mean, self.std(observed)
        # Standardise first, so that float32 can resolve a narrow band far from zero.
        unit = ((self.means - mean[:, None]) / std[:, None], scales / std[:, None])
        parts = (*unit, self.log_weights.exp())
        if self.means.shape[1] > 2 * BINS:
            parts = _thinned(*parts, _runs(scales))
        return mean + std * _search(*parts, scores)

    def interval(self, level: float, observed: bool = True) -> Tensor:
        """Return the lower and upper ends of the central interval: [2, tasks, points]."""
        return self.quantiles(((1 - level) / 2, (1 + level) / 2), observed)

    def crps(self, y: Tensor) -> Tensor:
        """Return the continuous ranked probability score of `y`: [tasks, points].

        It is E|Y − y| − E|Y − Y′| / 2, where Y and Y′ are independent draws from the mixture.
        """
        scales = self.scales()
        z = (y[:, None] - self.means) / scales
        folded = z * (z / math.sqrt(2)).erf() + math.sqrt(2 / math.pi) * (-0.5 * z.square()).exp()
        # The second term is the integral of (2u − 1) times the quantile at u.
        nodes = torch.tensor(NODES, dtype=torch.float64)
        levels = torch.special.ndtr(nodes)
        weights = (2 * levels - 1) * (-0.5 * nodes.square()).exp()
        weights = weights / (weights @ nodes * math.sqrt(math.pi))  # exact for one Gaussian
        spread = torch.tensordot(weights.to(y), self.quantiles(tuple(levels.tolist())), 1)
        return self._average(scales * folded) - spread

    def _average(self, values: Tensor) -> Tensor:
        return (self.log_weights.exp() * values).sum(-2)


def _log_sum(terms: Tensor) -> Tensor:
    """Compute `logsumexp` over components. PyTorch's is ten times slower where terms underflow."""
    top = terms.detach().amax(1, keepdim=True).nan_to_num(math.nan)
    shares = ((terms - top) / math.log(2)).clamp_min(-60).exp2()
    return top[:, 0] + shares.sum(1).log()


def _runs(scales: Tensor) -> Tensor:
    """Return each component's run of neighbours with the same scale: [components or 1]."""
    changes = (scales != scales.roll(1, 1)).any(2).any(0)
    changes[0] = False
    return changes.cumsum(0)


def _thinned(
    means: Tensor, scales: Tensor, weights: Tensor, runs: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Merge neighbours within each run of a standardised mixture, if that at least halves it.

    The merged components keep their mass, mean and variance.
    """
    bins = BINS * (int(runs[-1]) + 1)
    if means.shape[1] <= 2 * bins:
        return means, scales, weights
    # Bins are finest at the centre, and reach to any distance.
    place = (means / (1.5 + means.abs())).nan_to_num_()
    index = place.add_(1).mul_(BINS / 2).long().clamp_(0, BINS - 1).add_(BINS * runs[:, None])
    empty = means.new_zeros(len(means), bins, means.shape[2])
    mass = empty.scatter_add(1, index, weights.expand_as(means)).clamp_min(1e-20)
    centres = empty.scatter_add(1, index, weights * means) / mass
    scatter = empty.scatter_add(1, index, weights * (means - centres.gather(1, index)).square())
    first = torch.searchsorted(runs, torch.arange(bins, device=runs.device) // BINS)
    return centres, (scatter / mass + scales[:, first].square()).sqrt(), mass


def _search(means: Tensor, scales: Tensor, weights: Tensor, scores: Tensor) -> Tensor:
    """Bisect for a standardised mixture's quantiles, at the normal `scores` [levels, 1, 1]."""
    level, beyond = torch.special.ndtr(scores), torch.special.ndtr(-scores)
    # A quantile lies among its components' own, and within Cantelli's bounds.
    own = torch.addcmul(means, scales, scores[..., None])
    low = own.amin(-2).maximum(-(beyond / level).sqrt())
    high = own.amax(-2).minimum((level / beyond).sqrt())
    slope = 1 / (scales * math.sqrt(2))
    offset, target = -means * slope, level - beyond
    under, over = torch.full_like(low, -1.0), torch.ones_like(low)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        miss = torch.addcmul(offset, slope, middle.unsqueeze(-2)).erf_().mul_(weights).sum(-2)
        miss = miss - target
        below = miss < 0
        low, under = middle.where(below, low), miss.where(below, under)
        high, over = high.where(below, middle), over.where(below, miss)
    return low.lerp(high, under / (under - over))
