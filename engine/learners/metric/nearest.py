"""The nearest-neighbour baseline."""

import torch
from torch import Tensor

from engine.learners.base import About
from engine.learners.metric.base import Comparison, by_class
from engine.learners.metric.closeness import ClosenessLearner
from engine.tasks.episode import Examples
from engine.tasks.spaces import ABSENT


class NearestNeighbour(ClosenessLearner):
    """Gives a query the label of its nearest example.

    Only the logit scale is fitted across tasks, and that changes no label.
    """

    trained = False
    about = About(
        name="nearest",
        title="Nearest neighbour",
        group="Reference",
        paper="The nearest-neighbour baseline of Ravi and Larochelle (2017)",
        idea="Copies the label of the closest example, in a space that was not meta-learned.",
        rule=r"\hat y = y_{i^*}, \quad i^* = \arg\min_i \lVert f(x) - f(x_i) \rVert",
        use_when="Your features are already good, or you need a baseline to beat.",
        step=None,
        kinds=("plane", "image"),
        colour="#8A8F98",
        dash="dot",
    )

    def closeness(self, support: Examples) -> Comparison:
        return lambda queries: _closeness(queries, support)


def _closeness(queries: Tensor, support: Examples) -> Tensor:
    """Return minus the distance to each class's nearest example, shifted so that the best is 0."""
    distances = torch.cdist(queries, support.x, compute_mode="donot_use_mm_for_euclid_dist")
    # Raw distances have no bound, and must not sink below the logit of an absent class.
    nearest = distances.where(support.mask[:, None], distances.amax(-1, True)).amin(-1, True)
    return by_class((nearest - distances).clamp_min(ABSENT / 2000), support).amax(-1)
