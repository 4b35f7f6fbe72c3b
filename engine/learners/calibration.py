"""Correcting a learner's bands on validation tasks, separately for each size of support set."""

from typing import cast

import torch
from torch import Tensor, nn

from engine.distributions import LEVEL, Mixture
from engine.learners.base import Learner
from engine.tasks.episode import Episodes, in_chunks

# The largest support set in each group. One further group takes all the larger ones.
SIZES = (1, 2, 3, 5, 7, 12, 24)
GROUPS = len(SIZES) + 1
BLURS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0)
# The smallest stretch. A band at the noise floor always covers, so would shrink without end.
NARROWEST = 0.5


class Calibration(nn.Module):
    """Smooths sampled functions into a kernel density, then scales it to the nominal coverage.

    `blur` (the smoothing) and `stretch` (the scale) have a value for each group of support sizes.
    """

    blur: Tensor
    stretch: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("blur", torch.full((GROUPS,), BLURS[2]))
        self.register_buffer("stretch", torch.ones(GROUPS))

    def forward(self, mixture: Mixture, count: Tensor) -> Mixture:
        """Return the calibrated mixture. `count` is the size of each task's support set."""
        group = group_of(count)[:, None, None]
        return mixture.blurred(self.blur[group]).stretched(self.stretch[group])

    def fit(self, learner: Learner, validation: Episodes) -> None:
        """Choose each group's blur by likelihood, then its stretch so that intervals cover `LEVEL`.

        `learner` must be the one whose predictions pass through this calibration.
        """
        self.blur.zero_()
        self.stretch.fill_(1)
        chunks = list(in_chunks(validation))
        mixtures = [
            cast(Mixture, learner.answer(chunk.support).distribution(chunk.query.x))
            for chunk in chunks
        ]
        counts, mask = validation.support.count(), validation.query.mask
        pairs = [(m, chunk.query.y[..., 0]) for m, chunk in zip(mixtures, chunks, strict=True)]
        blurs = self.blur.new_tensor(BLURS if mixtures[0].means.shape[1] > 1 else BLURS[:1])
        fits = torch.stack([torch.cat([m.blurred(b).log_prob(y) for m, y in pairs]) for b in blurs])
        groups = [mask & t[:, None] for t in members(counts, fits.isfinite().all(0).all(1))]
        for group, points in enumerate(groups):
            self.blur[group] = blurs[fits[:, points].mean(1).argmax()]
        chosen = self.blur[group_of(counts), None, None].split([len(y) for _, y in pairs])
        needs = torch.cat(
            [_needed(m.blurred(blur), y) for (m, y), blur in zip(pairs, chosen, strict=True)]
        )
        for group, points in enumerate(groups):
            self.stretch[group] = needs[points].quantile(LEVEL).clamp_min(NARROWEST)


def group_of(count: Tensor) -> Tensor:
    """Return the index of the group that each size of support set falls in."""
    return torch.bucketize(count.contiguous(), count.new_tensor(SIZES))


def members(counts: Tensor, usable: Tensor) -> list[Tensor]:
    """Return a mask for each group of the usable tasks to fit it on.

    A group with none of its own borrows the nearest group's. If every task diverged, the list is
    empty and nothing is fitted.
    """
    groups = group_of(counts)
    present = groups[usable].unique()
    return [
        usable & (groups == present[(present - own).abs().argmin()])
        for own in range(GROUPS if len(present) else 0)
    ]


def _needed(mixture: Mixture, y: Tensor) -> Tensor:
    """Return the stretch at which each observation would just fall inside its interval."""
    mean = mixture.mean
    lower, upper = mixture.interval(LEVEL)
    return (y - mean).abs() / torch.where(y > mean, upper - mean, mean - lower).clamp_min(1e-6)
