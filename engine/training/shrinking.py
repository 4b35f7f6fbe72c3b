"""Shrinking a classifier's learned step sizes for the sake of its accuracy.

Training minimises a loss, which rewards confidence, so it drives the step sizes to the edge of
stability. With more classes, shots or steps than in training, they then overshoot.
"""

import math

import torch

from engine.errors import FewsightError
from engine.evaluation.evaluate import evaluate
from engine.learners.base import MetaLearner
from engine.learners.gradient.maml import MAML
from engine.tasks.episode import Episodes

FACTOR = 0.8
MOST_SHRINKS = 4


@torch.no_grad()
def shrink_step_sizes(learner: MetaLearner, validation: Episodes) -> None:
    """Multiply all step sizes by the power of `FACTOR` that is most accurate on `validation`.

    Of equally accurate powers the lowest wins, since longer steps give surer answers.
    """
    if not isinstance(learner, MAML) or learner.family.kind == "curve":
        raise FewsightError("Only a classifier that takes gradient steps has step sizes to shrink.")
    log_rates, shift = list(learner.log_rates.values()), math.log(FACTOR)
    accuracies = []
    for _ in range(MOST_SHRINKS + 1):
        accuracies.append(float(evaluate(learner, [validation], detail="headline").headline.mean()))
        torch._foreach_add_(log_rates, shift)
    best = accuracies.index(max(accuracies))
    torch._foreach_add_(log_rates, (best - len(accuracies)) * shift)
