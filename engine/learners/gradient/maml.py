"""MAML and its first-order approximation."""

from dataclasses import replace

from engine.learners.base import About
from engine.learners.gradient.base import GradientLearner
from engine.learners.gradient.laplace import LAPLACE


class MAML(GradientLearner):
    """Differentiates the query loss through the inner steps, back to where they began."""

    second_order = True
    about = About(
        name="maml",
        title="MAML",
        group="Optimisation",
        paper="Finn, Abbeel and Levine (2017), Model-Agnostic Meta-Learning",
        idea="Learns a starting point from which a few gradient steps fit any task of the family.",
        rule=r"\min_\theta \sum_i L_i^{\text{query}}"
        r"\big(\theta - \alpha \nabla_\theta L_i^{\text{support}}(\theta)\big)",
        use_when="You have many related tasks and want a model that keeps improving with data.",
        step="one gradient step on the support set",
        kinds=("curve", "plane", "image"),
        uncertainty=LAPLACE,
        colour="#0072B2",
    )


class FirstOrderMAML(GradientLearner):
    """Treats the inner gradients as constants."""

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
