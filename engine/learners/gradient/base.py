"""The parent of MAML's first-order relatives, and the plainest of them."""

from dataclasses import replace

from engine.learners.gradient.maml import MAML


class GradientLearner(MAML):
    """Has MAML's network and inner loop, but treats the inner gradients as constants."""

    second_order = False


class FirstOrderMAML(GradientLearner):
    """Is MAML without second derivatives.

    It updates the initial weights with the query loss's gradient at the adapted weights.
    """

    about = replace(
        MAML.about,
        name="fomaml",
        title="First-order MAML",
        idea="MAML without second derivatives: cheaper to train, but blind to how steps bend.",
        rule=r"\theta \leftarrow \theta - \beta \sum_i \nabla_\phi L_i^{\text{query}}(\phi_i)",
        use_when="Second derivatives cost too much memory or time.",
        colour="#56B4E9",
        dash="longdash",
    )
