"""LLAMA: MAML as hierarchical Bayes, with a Laplace approximation in place of a point."""

import torch
from pydantic import Field
from torch import Tensor

from engine.learners.base import About
from engine.learners.gradient.base import GradientLearner, GradientOptions
from engine.learners.gradient.tangent import factors
from engine.networks.base import Weights
from engine.networks.mlp import MLP
from engine.tasks.episode import Episodes, Examples


class LLAMAOptions(GradientOptions):
    eta: float = Field(1e-6, ge=0, le=1, description="Weight of the curvature's log-determinant")
    damping: float = Field(1.0, gt=0, description="Added to the diagonal of each K-FAC factor")


class LLAMA(GradientLearner):
    """Adds the volume of the adapted weights' posterior to MAML's loss."""

    Options = LLAMAOptions
    options: LLAMAOptions
    network: MLP
    second_order = True
    about = About(
        name="llama",
        title="LLAMA",
        group="Optimisation",
        paper="Grant et al. (2018), Recasting Gradient-Based Meta-Learning as Hierarchical Bayes",
        idea="Reads MAML's start as a prior, and prefers one that leads to broad, flat solutions.",
        rule=r"\min_\theta \sum_i L_i^{\text{query}}(\phi_i) + \eta \log\det \hat H_i",
        use_when="You want MAML with a posterior around the adapted weights.",
        step="one gradient step on the support set",
        kinds=("curve",),
        uncertainty="the Laplace posterior around the adapted weights, linearised, "
        "with its prior and noise fitted on validation tasks",
        colour="#9099FC",
        dash="dash",
    )

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        support, query = episodes.support, episodes.query
        *_, weights = self.path(self.network.start(support), support, self.options.steps)
        volume = kfac_log_determinant(self.network, weights, support, self.options.damping)
        return self.objective(query)(weights) + self.options.eta * volume


def kfac_log_determinant(
    network: MLP, weights: Weights, support: Examples, damping: float
) -> Tensor:
    """log det Ĥ for each task, less its value with no data: [tasks].

    Ĥ has a block (A + damping) ⊗ (G + damping) for each group of weights, where A and G are the
    second moments of its inputs and of the output's slopes (Martens and Grosse, 2015).
    """
    shares = (support.mask / (damping * support.count().clamp_min(1)[:, None])).sqrt()[..., None]
    groups = factors(network, weights, support.x, second_order=True).values()
    # Sylvester's identity trades each factor's side for the number of points, the same for all.
    scaled = [part * shares for group in groups for part in group]
    grams = torch.stack([part @ part.mT for part in scaled])
    roots, _ = torch.linalg.cholesky_ex(grams + torch.eye(grams.shape[-1], device=grams.device))
    volumes = 2 * roots.diagonal(dim1=-2, dim2=-1).log().sum(-1)
    repeats = [part.shape[-1] for group in groups for part in reversed(group)]
    return torch.stack([n * volume for n, volume in zip(repeats, volumes, strict=True)]).sum(0)
