"""The latent neural process as a classifier."""

import math
from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import softplus

from engine.learners.metric.base import Comparison, MetricLearner, MetricOptions, prototypes
from engine.learners.process.base import summary
from engine.learners.process.latent import NeuralProcess
from engine.networks.mlp import linear, perceptron
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import Family

HIDDEN = 32


class NPClassifierOptions(MetricOptions):
    """Adds the size of the latent to the metric options."""

    latents: int = Field(8, ge=1, le=256, description="Size of the latent z")


class NPClassifier(MetricLearner):
    """Is a latent neural process for classes, in which each z decodes to a whole classifier.

    It averages each class's encodings separately, as Garnelo et al. do, and infers z from all of
    them. A z sets how much each feature counts when a query is compared with the classes.
    Predictions average over z.
    """

    Options = NPClassifierOptions
    options: NPClassifierOptions
    about = replace(NeuralProcess.about, kinds=("plane", "image"), uncertainty=None)
    prediction_draws = 16

    def __init__(
        self, family: Family, options: NPClassifierOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.draw_size = options.latents
        self.encoder = perceptron([2 * self.width, HIDDEN, HIDDEN], generator)
        self.to_latent = perceptron([HIDDEN + 1, HIDDEN, 2 * options.latents], generator)
        self.decoder = linear(options.latents, self.width, generator)

    def posterior(self, examples: Examples) -> Normal:
        """Return q(z | examples), [tasks, 1, latents]. A label enters as its class's prototype."""
        pairs = torch.cat([examples.x, examples.y @ prototypes(examples)], -1)
        encodings = self.encoder(pairs * math.sqrt(self.width))
        moments = self.to_latent(summary(encodings, examples)).to(examples.y.dtype)
        mean, raw = moments[:, None].chunk(2, -1)
        return Normal(mean, 1e-3 + softplus(raw), validate_args=False)

    def decode(self, z: Tensor, support: Examples) -> Comparison:
        """Return the function from embedded queries to log-probabilities.

        It averages the probabilities of one classifier for each z [tasks, draws, latents].
        """
        relevance = (0.5 * self.decoder(z)).sigmoid()[:, :, None]

        def lengths(vectors: Tensor) -> Tensor:
            return (relevance[:, :, 0] @ vectors.square().mT + 1e-12).sqrt()[..., None]

        centres = prototypes(support)
        classifiers = self.logit_scale * relevance * centres[:, None] / lengths(centres)

        absent = self.family.space.restrict(torch.zeros_like(support.y[:, :1]), support)[..., None]

        def logits(queries: Tensor) -> Tensor:
            # With the queries last, the softmax over a few ways is vectorised.
            scores = torch.einsum("tdwf,tqf->tdwq", classifiers, queries) / lengths(queries).mT
            return (scores + absent).log_softmax(2).logsumexp(1).mT - math.log(z.shape[1])

        return logits

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        posterior = self.posterior(support)
        return self.decode(posterior.loc + posterior.scale * draws, support)

    def loss(self, episodes: Episodes, draws: Tensor) -> Tensor:
        """Return the negative ELBO per query, with q(z | support) as the prior."""
        support, query = self.embedded(episodes.support), self.embedded(episodes.query)
        prior, posterior = self.posterior(support), self.posterior(support.joined(query))
        logits = self.decode(posterior.loc + posterior.scale * draws, support)(query.x)
        divergence = kl_divergence(posterior, prior).sum((1, 2))
        return self.family.space.loss(logits, query) + divergence / query.count()
