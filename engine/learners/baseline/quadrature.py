"""The posterior of a family of sines and lines, by quadrature over a curve's weights.

Without noise the posterior is far narrower than any fixed grid. So the nodes follow the exact
Gaussian posterior under a broad Gaussian prior, and are reweighted to the family's real prior.
"""

import math

import torch
from torch import Tensor

from engine.distributions import NOISE_FLOOR, Mixture
from engine.learners.base import MixturePredictor
from engine.learners.baseline.choice import choose
from engine.tasks.episode import Examples, precise
from engine.tasks.family import Parameter
from engine.tasks.linear import Form, LinearFamily

NODES = 610  # a Fibonacci number, for the lattice
OUTSIDE = 1e-9  # prior mass past the family's ranges, so that any points at all get an answer


def _lattice(dimensions: int) -> Tensor:
    """Return a Fibonacci lattice: evenly spread points of the unit square or interval."""
    index = torch.arange(NODES, dtype=torch.float64)
    return (torch.stack([index, index * 377 % NODES], 1)[:, :dimensions] + 0.5) / NODES


class QuadraturePosterior(MixturePredictor):
    """Is a weighted mixture with a curve for each quadrature node of each form and noise level."""

    def __init__(self, family: LinearFamily, support: Examples, draws: Tensor) -> None:
        self.family = family
        support, self.draws = precise((support, draws))
        y = support.y * support.mask[..., None]
        bases = [form.basis(support.x[..., 0]) * support.mask[..., None] for form in family.forms]
        levels = {max(level, NOISE_FLOOR) ** 2: p for level, p in family.noise_levels.items()}
        self.loudest = max(levels)
        self.excess = self._excess_variance(bases, y, support.count())
        # One set of nodes for each form at each noise level.
        self.forms, self.nodes, log_weights, variances = [], [], [], []
        for level, share in levels.items():
            variance = level + self.excess * (level == self.loudest)
            constant = math.log(share) - 0.5 * support.count()[:, None] * variance[..., 0].log()
            for form, basis in zip(family.forms, bases, strict=True):
                nodes, weights = self._nodes(form, basis, y, variance)
                self.forms.append(form)
                self.nodes.append(nodes)
                log_weights.append(weights + constant)
                variances.append(variance.expand(-1, NODES, -1))
        self.log_weights = torch.cat(log_weights, 1).log_softmax(1)
        self.variance = torch.cat(variances, 1) if family.other_noise else variance

    @property
    def foreign(self) -> Tensor:
        """Whether each task's points need more noise, or wider ranges, than the family has."""
        inside = [
            form.density(nodes, self._ranges(form)) > 0
            for form, nodes in zip(self.forms, self.nodes, strict=True)
        ]
        louder = self.excess.flatten() > 0
        return louder | ((self.log_weights.exp() * torch.cat(inside, 1)).sum(1) < 0.5)

    def _ranges(self, form: Form) -> list[Parameter]:
        return [self.family.parameters[column] for column in self.family.columns(form)]

    def _excess_variance(self, bases: list[Tensor], y: Tensor, count: Tensor) -> Tensor:
        """Return the variance to add to the highest noise, if it cannot explain the misfit."""
        misfits = [(y - b @ (b.pinverse() @ y)).square().sum((1, 2)) for b in bases]
        plausible = self.loudest * (count + 7 * (2 * count).sqrt() + 20)  # far in the χ² tail
        excess = (torch.stack(misfits).amin(0) - plausible).clamp_min(0)
        return (excess / (count - 2).clamp_min(1))[:, None, None]

    def _nodes(
        self, form: Form, basis: Tensor, y: Tensor, variance: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return one form's nodes [tasks, nodes, weights] and their unnormalised log-weights."""
        ranges = self._ranges(form)
        low, high = y.new_tensor([[p.low, p.high] for p in ranges]).T
        lattice = _lattice(len(ranges))
        typical = form.weights(low + (high - low) * lattice)
        centre, width = typical.mean(0), 1.3 * typical.std(0)

        precision = basis.mT @ basis / variance + torch.diag(width**-2)
        root = torch.linalg.cholesky(precision)
        pull = basis.mT @ y / variance + (centre / width**2)[:, None]
        mean = torch.cholesky_solve(pull, root)
        normals = torch.special.ndtri(lattice)
        nodes = (mean + torch.linalg.solve_triangular(root.mT, normals.T, upper=True)).mT

        broad = torch.distributions.Normal(centre, width).log_prob(nodes).sum(-1)
        prior = torch.logaddexp(form.density(nodes, ranges).log(), broad + math.log(OUTSIDE))
        misfit = (y - basis @ nodes.mT).square().sum(1) / variance[..., 0]
        proposal = root.diagonal(dim1=1, dim2=2).log().sum(1, keepdim=True) - 0.5 * (
            normals.square() + math.log(2 * math.pi)
        ).sum(-1)
        return nodes, prior - 0.5 * misfit - proposal

    def _curves(self, x: Tensor) -> Tensor:
        """Return each node's curve at x: [tasks, nodes, points].

        The nodes are contiguous in memory, because later sums run over them.
        """
        pairs = zip(self.nodes, self.forms, strict=True)
        return torch.cat([form.basis(x[..., 0]) @ nodes.to(x).mT for nodes, form in pairs], 2).mT

    def distribution(self, x: Tensor) -> Mixture:
        noise = self.variance.sqrt()
        parts = (
            self._curves(x),
            torch.zeros_like(noise[:, :1]),
            noise,
            self.log_weights[..., None],
        )
        return Mixture(*parts).to(x)

    def samples(self, x: Tensor) -> Tensor:
        chosen = choose(self.log_weights, self.draws)
        return self._curves(x).take_along_dim(chosen[..., None].to(x.device), 1)
