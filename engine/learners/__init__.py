"""The registry of learners. Pages, the command line and the tests all read it."""

from engine.errors import FewsightError
from engine.learners.base import Learner
from engine.learners.baseline.bayes import BayesReference
from engine.learners.gradient.finetune import FineTune, Scratch
from engine.learners.gradient.llama import LLAMA
from engine.learners.gradient.maml import MAML, FirstOrderMAML
from engine.learners.gradient.platipus import Platipus
from engine.learners.process.attentive import AttentiveProcess
from engine.learners.process.conditional import CNP
from engine.learners.process.convolutional import ConvCNP
from engine.learners.process.latent import NeuralProcess
from engine.learners.process.transformer import TNP

LEARNERS: dict[str, type[Learner]] = {
    learner.about.name: learner
    for learner in (
        MAML,
        FineTune,
        NeuralProcess,
        Platipus,
        LLAMA,
        CNP,
        AttentiveProcess,
        ConvCNP,
        TNP,
        FirstOrderMAML,
        Scratch,
        BayesReference,
    )
}


def learner_named(name: str) -> type[Learner]:
    if name not in LEARNERS:
        raise FewsightError(f"Unknown learner {name!r}. Choose from: {', '.join(LEARNERS)}.")
    return LEARNERS[name]
