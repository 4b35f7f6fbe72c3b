"""Correcting a learner's bands on validation tasks, separately for each size of support set."""

from typing import cast

import torch
from torch import Tensor, nn

from engine.distributions import LEVEL, Mixture
from engine.learners.base import Learner
from engine.tasks.episode import Episodes, in_chunks

SIZES = (1, 2, 3, 5, 7, 12, 24)  # the largest support set of each group; one more has the rest
GROUPS = len(SIZES) + 1
BLURS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0)
# A band that is all noise floor always covers, and would otherwise shrink without end.
NARROWEST = 0.5


class Calibration(nn.Module):
    """Blurs a few sampled functions into a density, then stretches it until intervals cover."""

    blur: Tensor
    stretch: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("blur", torch.full((GROUPS,), BLURS[2]))
        self.register_buffer("stretch", torch.ones(GROUPS))

    def forward(self, mixture: Mixture, count: Tensor) -> Mixture:
        """`count` is the size of each task's support set."""
        group = group_of(count)[:, None, None]
        return mixture.blurred(self.blur[group]).stretched(self.stretch[group])

    def fit(self, learner: Learner, validation: Episodes) -> None:
        """For the learner whose predictions pass through this calibration."""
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
    return torch.bucketize(count.contiguous(), count.new_tensor(SIZES))


def members(counts: Tensor, usable: Tensor) -> list[Tensor]:
    """Which usable tasks speak for each group: its own, or else those of the nearest group.

    If every task diverged there are no groups, and so nothing to fit.
    """
    groups = group_of(counts)
    present = groups[usable].unique()
    return [
        usable & (groups == present[(present - own).abs().argmin()])
        for own in range(GROUPS if len(present) else 0)
    ]


def _needed(mixture: Mixture, y: Tensor) -> Tensor:
    """The stretch at which each observation would just fall inside its interval."""
    mean = mixture.mean
    lower, upper = mixture.interval(LEVEL)
    return (y - mean).abs() / torch.where(y > mean, upper - mean, mean - lower).clamp_min(1e-6)
