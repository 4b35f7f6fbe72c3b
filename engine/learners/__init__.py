"""The registry of learners. Pages, the command line and the tests all read it."""

from engine.errors import FewsightError
from engine.learners.base import Learner
from engine.learners.baseline.bayes import BayesReference
from engine.learners.gradient.finetune import FineTune, Scratch
from engine.learners.gradient.maml import MAML, FirstOrderMAML
from engine.learners.process.latent import NeuralProcess

LEARNERS: dict[str, type[Learner]] = {
    learner.about.name: learner
    for learner in (
        MAML,
        FineTune,
        NeuralProcess,
        FirstOrderMAML,
        Scratch,
        BayesReference,
    )
}


def learner_named(name: str) -> type[Learner]:
    if name not in LEARNERS:
        raise FewsightError(f"Unknown learner {name!r}. Choose from: {', '.join(LEARNERS)}.")
    return LEARNERS[name]
