"""Prototypical networks."""

from torch import Tensor

from engine.learners.base import About
from engine.learners.metric.base import Comparison, MetricLearner, prototypes
from engine.tasks.episode import Examples


class ProtoNet(MetricLearner):
    """Assigns a query to the nearest prototype, which is a class's mean embedding.

    On the unit sphere, the nearest prototype is the one with the largest cosine.
    """

    about = About(
        name="protonet",
        title="ProtoNet",
        group="Metric",
        paper="Snell, Swersky and Zemel (2017), Prototypical Networks for Few-shot Learning",
        idea="Learns an embedding in which a query lies nearest to its own class's average.",
        rule=r"p(y = c \mid x) \propto \exp\big(\tau \cos(f(x), p_c)\big),"
        r"\quad p_c = \tfrac{1}{|S_c|} \sum_{i \in S_c} f(x_i)",
        use_when="You classify, and want a simple learner that answers in one pass.",
        step=None,
        kinds=("plane", "image"),
        colour="#B870F0",
    )

    def comparison(self, support: Examples, draws: Tensor) -> Comparison:
        centres = prototypes(support)
        return lambda queries: self.logit_scale * (queries @ centres.mT)
