"""The posterior of a Gaussian-process family: exact algebra for each kernel on a grid.

One eigendecomposition for a kernel's shape serves all its scales and noise levels.
"""

import math

import torch
from torch import Tensor

from engine.distributions import NOISE_FLOOR, Mixture
from engine.learners.base import MixturePredictor
from engine.learners.baseline.choice import choose
from engine.tasks.episode import Examples, each
from engine.tasks.family import Parameter
from engine.tasks.gaussian import GaussianFamily

SHAPES, SCALES = 24, 8
# Multiples of the family's noise, with their prior odds. The louder ones take over only for
# drawn points that no curve of the family passes through.
NOISES = ((1.0, 1.0), (6.0, 1e-7), (36.0, 1e-7))
COMPONENTS = SHAPES * SCALES * len(NOISES)
KEPT = SHAPES * SCALES
JITTERS = 64  # observation-noise draws for sampling, reused in turn by the support points


def _grid(parameter: Parameter, size: int) -> tuple[Tensor, Tensor]:
    """Midpoints of cells that are even on a log scale, and their uniform prior's log-mass."""
    ends = math.log(parameter.low), math.log(parameter.high)
    edges = torch.linspace(*ends, size + 1, dtype=torch.float64).exp()
    return (edges[1:] + edges[:-1]) / 2, edges.diff().log()


class KernelPosterior(MixturePredictor):
    """Axes: task, kernel shape, and level, which is a pair of a scale and a noise."""

    @staticmethod
    def draw_size(family: GaussianFamily) -> int:
        return COMPONENTS + family.normals + JITTERS

    def __init__(self, family: GaussianFamily, support: Examples, draws: Tensor) -> None:
        self.family, self.support, self.draws = family, support, draws
        scales, scale_prior = _grid(family.parameters[0], SCALES)
        lengths, length_prior = _grid(family.parameters[1], SHAPES)
        multiples, odds = scales.new_tensor(NOISES).T
        self.shapes = lengths[:, None]
        self.scale = scales.repeat(len(NOISES))[:, None]
        self.noise = (multiples * max(family.noise, NOISE_FLOOR)).repeat_interleave(SCALES)[:, None]

        gram = self._correlation(support.x) * support.mask[:, None, None]
        values, self.vectors = torch.linalg.eigh(gram)
        # [tasks, shapes, levels, examples]
        self.variances = self.scale**2 * values[:, :, None].clamp_min(0) + self.noise**2
        self.rotated = (support.y.mT * support.mask[:, None])[:, None] @ self.vectors
        # Padding adds log(noise²) for each padded point; dividing by it takes that out.
        volume = (self.variances / self.noise**2).log().sum(-1)
        volume = volume + support.count()[:, None, None] * self.noise.T.square().log()
        fit = (self.rotated.square() / self.variances).sum(-1)
        prior = length_prior[:, None] + (odds.log()[:, None] + scale_prior).flatten()
        self.log_weights = (prior - 0.5 * (fit + volume)).flatten(1).log_softmax(1)

    def _correlation(self, x: Tensor) -> Tensor:
        """Between the support set and x: [tasks, shapes, examples, points]."""
        distance = (self.support.x - x.mT).abs()[:, None]
        return self.family.correlation(self.shapes, distance) * self.support.mask[:, None, :, None]

    def distribution(self, x: Tensor) -> Mixture:
        cross = self.vectors.mT @ self._correlation(x.cpu().double())
        gain = self.scale**2 / self.variances
        means = (gain * self.rotated) @ cross
        spreads = self.scale * (1 - gain @ cross.square()).clamp_min(0).sqrt()
        log_weights, kept = self.log_weights[..., None].topk(KEPT, 1)
        parts = (
            means.flatten(1, 2).take_along_dim(kept, 1),
            spreads.flatten(1, 2).take_along_dim(kept, 1),
            self.noise[kept[..., 0] % len(self.noise)],
            log_weights.log_softmax(1),
        )
        return Mixture(*each(lambda part: part.to(x), parts))

    def samples(self, x: Tensor) -> Tensor:
        """A prior curve, corrected by what it gets wrong at the support (Matheron's rule)."""
        support, inputs = self.support, x.cpu().double()
        tasks, size = support.mask.shape
        odds, normals, jitter = self.draws.expand(tasks, -1, -1).split(
            [COMPONENTS, self.family.normals, JITTERS], -1
        )
        chosen = choose(self.log_weights, odds)
        task, shape, level = (
            torch.arange(tasks)[:, None],
            *torch.unravel_index(chosen, (SHAPES, len(self.noise))),
        )
        curves = torch.cat([self.scale[level], self.shapes[shape], normals], -1)
        seen = self.family.curve(curves, support.x.mT)
        seen = seen + self.noise[level] * jitter[..., torch.arange(size) % JITTERS]
        misses = ((support.y.mT - seen) * support.mask[:, None])[:, :, None]
        vectors = self.vectors[task, shape]
        gain = (self.scale**2 / self.variances)[task, shape, level][:, :, None]
        correction = (misses @ vectors * gain) @ vectors.mT @ self._correlation(inputs)[task, shape]
        return (self.family.curve(curves, inputs.mT) + correction[:, :, 0]).to(x)
