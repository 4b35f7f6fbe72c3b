"""Computing each image's features once, for benchmarks that meet the same images many times."""

import torch
from torch import Tensor

from engine.networks.base import Network, Weights, is_head
from engine.tasks.episode import Examples

BATCH = 32  # images at a time, so that their feature maps stay in the cache


class Remembering(Network):
    """Wraps a network, and caches each image's features under the unadapted weights.

    Nothing is ever evicted, so it suits a finite set of images and weights that no longer change.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.initial = network, network.initial
        self.width, self.blank_head, self.ways = network.width, network.blank_head, network.ways
        self.seen: dict[int, Tensor] = {}

    def head(self, weights: Weights, features: Tensor) -> Tensor:
        return self.network.head(weights, features)

    def features(self, weights: Weights, x: Tensor, support: Examples | None = None) -> Tensor:
        if not self._unadapted(weights):
            return self.network.features(weights, x)
        images = x.flatten(0, 1)
        keys = [hash(image.tobytes()) for image in images.numpy()]
        new = {key: index for index, key in enumerate(keys) if key not in self.seen}
        if new:
            parts = images[list(new.values())].split(BATCH)
            features = torch.cat([self.network.embed(part[None])[0] for part in parts])
            self.seen.update(zip(new, features, strict=True))
        return torch.stack([self.seen[key] for key in keys]).unflatten(0, x.shape[:2])

    def _unadapted(self, weights: Weights) -> bool:
        """Tell whether the body is still a view of the initial weights, and needs no gradient."""
        return all(
            value.data_ptr() == self.initial[name].data_ptr() and not value.requires_grad
            for name, value in weights.items()
            if not is_head(name)
        )


def remember(learner: torch.nn.Module) -> None:
    """Make a learner's network cache its features, unless they depend on the support set.

    It changes the learner in place, so nothing else may be using that learner.
    """
    network = getattr(learner, "network", None)
    if isinstance(network, Network) and not network.reads_support:
        learner.network = Remembering(network)
