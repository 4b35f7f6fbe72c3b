"""ANIL: almost no inner loop."""

from collections.abc import Iterator
from dataclasses import replace

from torch import Tensor

from engine.learners.gradient.base import GradientLearner
from engine.learners.gradient.maml import MAML
from engine.networks.base import Weights, is_head
from engine.tasks.episode import Examples


class ANIL(GradientLearner):
    """Only the head adapts, so the support set goes through the body just once."""

    second_order = True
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
        colour="#3FA796",
        dash="dash",
    )

    def path(self, start: Weights, support: Examples, steps: int) -> Iterator[Weights]:
        yield start
        features, space = self.network.features(start, support.x), self.family.space
        head = {name: value for name, value in start.items() if is_head(name)}

        def objective(weights: Weights) -> Tensor:
            outputs = space.restrict(self.network.head(weights, features), support)
            return space.support_loss(outputs, support)

        for adapted in self.descent(objective, head, support, steps):
            yield start | adapted
