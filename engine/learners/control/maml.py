"""MAML for reinforcement learning: Algorithm 3 of Finn, Abbeel and Levine (2017)."""

from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor

from engine.learners.control.base import RolloutBatch, rollout_generator
from engine.learners.control.finetune import STEP, AdaptingOptions, FineTunedPolicy
from engine.learners.gradient.maml import MAML
from engine.rl.objectives import divergence, proximal, reinforce
from engine.settings import unset
from engine.tasks.episode import Episodes, EpisodeSpec


class PolicyMAMLOptions(AdaptingOptions):
    """Adds the settings of the meta-gradient, and of the search for later updates' step sizes."""

    dice_lambda: float = Field(0.5, ge=0, le=1, description="1: an exact meta-gradient, but noisy")
    kl_coefficient: float = Field(
        0.3, ge=0, description="Penalty for leaving the policies that sampled"
    )
    search_layers: bool = Field(
        False, exclude_if=unset, description="Search each layer's step size for the later updates"
    )


class PolicyMAML(FineTunedPolicy):
    """Meta-learns a policy's initial weights and step sizes, through one policy-gradient update."""

    Options = PolicyMAMLOptions
    about = replace(
        MAML.about,
        idea="Learns a policy from which one policy-gradient step suits any task of the family.",
        rule=r"\max_\theta \sum_i J_i\big(\theta + \alpha \nabla_\theta J_i(\theta)\big)",
        use_when="Tasks share a body or a world, and a new one allows a few dozen rollouts.",
        step=STEP,
        kinds=("control",),
        uncertainty=None,
    )

    @classmethod
    def training_rollouts(cls, shape: EpisodeSpec) -> int:
        return shape.shots[1] + shape.queries[1]

    @torch.no_grad()
    def gather(self, episodes: Episodes) -> list[RolloutBatch]:
        """Collect two batches of rollouts: one before the inner update and one after it."""
        goals, generator, start = (
            episodes.task,
            rollout_generator(episodes),
            self.start(episodes.task),
        )
        before = self.act(start, goals, episodes.support.x.shape[1], generator)
        gains = self.inner_advantages(before)
        adapted = self.moved(start, self.grads(start, before, gains), 0)
        after = self.act(adapted, goals, episodes.query.x.shape[1], generator)
        first = RolloutBatch(before, gains, self.log_probs(start, before))
        return [first, self.batch(adapted, after)]

    def surrogate(self, goals: Tensor, batches: list[RolloutBatch]) -> Tensor:
        """Redo the inner update differentiably, and return PPO's loss after it plus a KL term."""
        (before, after), start = batches, self.start(goals)
        log_ratio = self.log_probs(start, before.rollouts) - before.log_probs
        gain = reinforce(log_ratio, before.advantages, self.options.dice_lambda).sum()
        grads = torch.autograd.grad(gain, list(start.values()), create_graph=True)
        adapted = self.moved(start, dict(zip(start, grads, strict=True)), 0)
        later = self.log_probs(adapted, after.rollouts) - after.log_probs
        strayed = divergence(log_ratio, before.rollouts.alive) + divergence(
            later, after.rollouts.alive
        )
        return self.options.kl_coefficient * strayed - proximal(later, after.advantages)

    def searches_layers(self, update: int) -> bool:
        return update > 0 and self.options.search_layers  # the first update's are meta-learned

    def validation_loss(self, episodes: Episodes) -> Tensor:
        """Return minus the return after one update, the only one that it is trained for.

        The step sizes of later updates are not tuned yet.
        """
        *_, last = self.attempts(episodes, 1)
        return -last.returns()
