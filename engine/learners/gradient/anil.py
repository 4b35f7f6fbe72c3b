"""ANIL: almost no inner loop."""

from collections.abc import Iterator
from dataclasses import replace

from engine.learners.gradient.heads import head_of, head_path
from engine.learners.gradient.maml import MAML
from engine.networks.base import Weights
from engine.tasks.episode import Examples


class ANIL(MAML):
    """Is MAML that adapts only the head. The body is meta-trained through the head's steps."""

    about = replace(
        MAML.about,
        name="anil",
        title="ANIL",
        paper="Raghu, Raghu, Bengio and Vinyals (2020), Rapid Learning or Feature Reuse?",
        idea="MAML that adapts only the last layer, and reuses the features below it.",
        rule=r"\min_{\theta, w} \sum_i L_i^{\text{query}}"
        r"\big(\theta,\; w - \alpha \nabla_w L_i^{\text{support}}(\theta, w)\big)",
        use_when="The same features serve every task, and adapting must be cheap.",
        step="one gradient step on the last layer",
        colour="#E868C8",
        dash="dash",
    )

    def path(self, start: Weights, support: Examples, steps: int) -> Iterator[Weights]:
        yield start
        yield from head_path(self, start, support, steps)

    def adapting(self, weights: Weights) -> Weights:
        return head_of(weights)
