"""What a predictor answers with. Every tensor has a leading task axis."""

import math
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

NOISE_FLOOR = 0.01  # shared by every learner, or log-likelihoods could not be compared
LEVEL = 0.95  # the interval that is calibrated and scored
BISECTIONS = 18


@dataclass(frozen=True)
class Mixture:
    """At each input, a weighted mixture of Gaussians, with observation noise kept apart."""

    means: Tensor  # [tasks, components, points]
    spreads: Tensor  # the function's standard deviation in a component; broadcasts to means
    noise: Tensor  # a new observation's own standard deviation; broadcasts to means
    log_weights: Tensor  # [tasks, components, 1 or points], normalised

    @classmethod
    def even(cls, means: Tensor, noise: Tensor, spreads: Tensor | None = None) -> Self:
        """Components of equal weight, such as Monte Carlo draws or a single Gaussian."""
        log_weights = torch.full_like(means[..., :1], -math.log(means.shape[1]))
        return cls(
            means, torch.zeros_like(noise) if spreads is None else spreads, noise, log_weights
        )

    @classmethod
    def split(cls, means: Tensor, scales: Tensor, log_weights: Tensor, noise: float) -> Self:
        """From scales that include observation noise: whatever exceeds it is the function's."""
        own = scales.clamp_max(max(noise, NOISE_FLOOR))
        return cls(
            means, (scales.square() - own.square()).clamp_min(1e-12).sqrt(), own, log_weights
        )

    def to(self, like: Tensor) -> Self:
        """On the device and in the precision of `like`."""
        return type(self)(*(part.to(like) for part in vars(self).values()))

    def blurred(self, share: Tensor) -> Self:
        """With `share` of the spread between components moved into each: a kernel density.

        The mean and the variance stay as they are (West, 1993).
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
        """The same shape about the same mean, `factor` times as wide."""
        mean = self.mean[:, None]
        means, noise = mean + factor * (self.means - mean), factor * self.noise
        return type(self)(
            means, factor * self.spreads, noise.clamp_min(NOISE_FLOOR), self.log_weights
        )

    @property
    def mean(self) -> Tensor:
        return self._average(self.means)

    def std(self, observed: bool = True) -> Tensor:
        """Of a new observation, or of the function itself."""
        between = (self.means - self.mean[:, None]).square()
        return self._average(between + self.scales(observed).square()).sqrt()

    def scales(self, observed: bool = True) -> Tensor:
        """Each component's standard deviation."""
        return torch.hypot(self.spreads, self.noise) if observed else self.spreads.clamp_min(1e-6)

    def log_prob(self, y: Tensor) -> Tensor:
        """The log-density of observations `y` [tasks, points], one point at a time."""
        scales = self.scales()
        densities = -0.5 * ((y[:, None] - self.means) / scales).square() - scales.log()
        return (densities + self.log_weights).logsumexp(1) - 0.5 * math.log(2 * math.pi)

    def cdf(self, y: Tensor, observed: bool = True) -> Tensor:
        """The probability below `y` [..., tasks, points]."""
        z = (y.unsqueeze(-2) - self.means) / (self.scales(observed) * math.sqrt(2))
        return self._average(0.5 + 0.5 * z.erf())

    def quantiles(self, levels: tuple[float, ...], observed: bool = True) -> Tensor:
        """The mixture's own quantiles, not a Gaussian's: [levels, tasks, points]."""
        level = self.means.new_tensor(levels)[:, None, None]
        mean, std = self.mean, self.std(observed)
        if self.means.shape[1] == 1:
            return mean + std * math.sqrt(2) * torch.erfinv(2 * level - 1)
        # Cantelli's inequality brackets a quantile of any distribution.
        low = mean - std * ((1 - level) / level).sqrt()
        high = mean + std * (level / (1 - level)).sqrt()
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            below = self.cdf(middle, observed) < level
            low, high = torch.where(below, middle, low), torch.where(below, high, middle)
        return (low + high) / 2

    def interval(self, level: float, observed: bool = True) -> Tensor:
        """The lower and upper ends of the central interval: [2, tasks, points]."""
        return self.quantiles(((1 - level) / 2, (1 + level) / 2), observed)

    def _average(self, values: Tensor) -> Tensor:
        return (self.log_weights.exp() * values).sum(-2)
