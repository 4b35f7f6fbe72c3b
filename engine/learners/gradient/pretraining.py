"""Pretraining a network as an ordinary classifier of all training classes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.networks.base import Network
from engine.tasks.episode import Episodes

LOGIT_SCALE = 16.0


class PretrainingHead(nn.Module):
    """Is a cosine classifier over all training classes (Gidaris and Komodakis, 2018).

    For a network that has an ordinary head of its own, it is an ordinary linear layer instead.

    Fine-tuning discards it, and on Omniglot it is many times the size of the network. So it is left
    out of the state dict; a resumed run restores it from the optimiser's weights.
    """

    def __init__(self, width: int, classes: int, generator: torch.Generator) -> None:
        super().__init__()
        self.directions = nn.Parameter(0.05 * torch.randn(classes, width, generator=generator))

    def loss(self, network: Network, episodes: Episodes) -> Tensor:
        """Return each task's cross-entropy over all training classes, on support and queries."""
        pooled = episodes.support.joined(episodes.query)
        features = network.embed(pooled.x, pretraining=self.training)
        if network.ways:
            logits = features @ self.directions.T
        else:
            logits = LOGIT_SCALE * features @ functional.normalize(self.directions, dim=-1).T
        ids = episodes.task.gather(1, pooled.y.argmax(-1))
        losses = functional.cross_entropy(logits.flatten(0, 1), ids.flatten(), reduction="none")
        return pooled.average(losses.view_as(ids))

    def _save_to_state_dict(self, *arguments: Any) -> None:
        pass

    def _load_from_state_dict(self, *arguments: Any) -> None:
        pass
