"""Correcting a learner's bands on validation tasks, separately for each size of support set."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from engine.distributions import LEVEL, Mixture
from engine.tasks.episode import Episodes

SIZES = (1, 2, 3, 5, 7, 12, 24)  # the largest support set of each group; one more has the rest
BLURS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.8, 1.0)


class Calibration(nn.Module):
    """Blurs a few sampled functions into a density, then stretches it until intervals cover."""

    blur: Tensor
    stretch: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("blur", torch.zeros(len(SIZES) + 1))
        self.register_buffer("stretch", torch.ones(len(SIZES) + 1))

    def forward(self, mixture: Mixture, count: Tensor) -> Mixture:
        """`count` is the size of each task's support set."""
        group = group_of(count)[:, None, None]
        return mixture.blurred(self.blur[group]).stretched(self.stretch[group])

    def fit(self, mixtures: Sequence[Mixture], chunks: Sequence[Episodes]) -> None:
        """Given uncorrected predictions of each chunk's queries."""
        groups = torch.cat([group_of(chunk.support.count()) for chunk in chunks])
        mask = torch.cat([chunk.query.mask for chunk in chunks])
        pairs = [(m, chunk.query.y[..., 0]) for m, chunk in zip(mixtures, chunks, strict=True)]
        blurs = self.blur.new_tensor(BLURS if mixtures[0].means.shape[1] > 1 else BLURS[:1])
        fits = torch.stack(
            [torch.cat([m.blurred(blur).log_prob(y) for m, y in pairs]) for blur in blurs]
        )
        usable = mask & fits.isfinite().all(0)  # a diverged task says nothing about the others
        members = {int(g): usable & (groups == g)[:, None] for g in groups[usable.any(1)].unique()}
        if not members:
            return
        # A size that validation lacks borrows from the nearest that it has.
        nearest = [min(members, key=lambda g: abs(g - own)) for own in range(len(self.blur))]
        for own, group in enumerate(nearest):
            self.blur[own] = blurs[fits[:, members[group]].mean(1).argmax()]
        each_blur = self.blur[groups, None, None].split([len(y) for _, y in pairs])
        needs = torch.cat(
            [_needed(m.blurred(blur), y) for (m, y), blur in zip(pairs, each_blur, strict=True)]
        )
        for own, group in enumerate(nearest):
            self.stretch[own] = needs[members[group]].nanquantile(LEVEL)


def group_of(count: Tensor) -> Tensor:
    return torch.bucketize(count, count.new_tensor(SIZES))


def _needed(mixture: Mixture, y: Tensor) -> Tensor:
    """The stretch at which each observation would just fall inside its interval."""
    mean = mixture.mean
    lower, upper = mixture.interval(LEVEL)
    return (y - mean).abs() / torch.where(y > mean, upper - mean, mean - lower).clamp_min(1e-6)
