"""Whether some points could have come from a family at all."""

from typing import cast

import torch
from numpy.typing import ArrayLike

from engine.learners.baseline.bayes import BayesReference
from engine.models.encoding.values import ValueEncoding
from engine.settings import Settings
from engine.tasks.curves import CurveFamily
from engine.tasks.gaussian import GaussianFamily
from engine.tasks.linear import LinearFamily

STEADY_HAND = 0.01  # of the chart's height: a drawn point is never more exact than this


def unlike_family(family: CurveFamily, x: ArrayLike, y: ArrayLike, noise: float) -> bool:
    """Tell whether no curve of the family, with this much noise, comes near all the points.

    The answer is False for a family that has no Bayes reference to judge by.
    """
    if not BayesReference.supports(family):
        return False
    tolerance = max(noise, STEADY_HAND * (family.y_range[1] - family.y_range[0]))
    tolerant = cast(LinearFamily | GaussianFamily, family.with_noise(tolerance))
    reference = BayesReference(tolerant, Settings(), torch.Generator())
    support = ValueEncoding(family, x, y, torch.device("cpu")).support
    return bool(reference.condition(support, torch.empty(0)).foreign)
