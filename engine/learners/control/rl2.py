"""RL² (Duan et al., 2016), also called learning to reinforcement learn (Wang et al., 2016)."""

from collections.abc import Iterator

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import one_hot, pad

from engine.learners.base import About
from engine.learners.control.base import Agent, PPOOptions, RolloutBatch, rollout_generator
from engine.networks.mlp import linear
from engine.networks.recurrent import sequence_lstm
from engine.rl.advantages import advantages
from engine.rl.objectives import proximal
from engine.rl.rollouts import Rollouts, roll_out
from engine.tasks.control.bandit import Bandit
from engine.tasks.episode import Episodes
from engine.tasks.family import Family

LOGIT_SCALE = 8.0  # large, so that the policy can commit to an arm that is only a little better

Memory = tuple[Tensor, Tensor] | None


class RL2Options(PPOOptions):
    """Adds the size of the LSTM and an entropy bonus to the settings of PPO."""

    units: int = Field(24, ge=2, le=256, description="Of the memory, for each arm")
    entropy_coefficient: float = Field(
        0.01, ge=0, le=1, description="Weight of the policy's entropy"
    )


class RL2(Agent):
    """Is a recurrent policy for bandits that adapts through its state, with its weights fixed.

    An LSTM reads the last pull and its reward. Every arm has a copy of the same LSTM, so the order
    of the arms cannot matter.
    """

    Options = RL2Options
    about = About(
        name="rl2",
        title="RL²",
        group="Model",
        paper="Duan et al. (2016), RL²; Wang et al. (2016), Learning to Reinforcement Learn",
        idea="Trains a recurrent policy whose memory, kept across episodes, does the learning.",
        rule=r"h_t = \text{LSTM}_\theta(h_{t-1}, a_{t-1}, r_{t-1}), \quad"
        r"\max_\theta \mathbb{E} \sum_t r_t",
        use_when="Every try counts, so exploring has to be learned too.",
        step=None,
        kinds=("control",),
        colour="#C2378F",
    )

    def __init__(self, family: Bandit, options: RL2Options, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        units = options.units
        self.memory = sequence_lstm(3, units, generator)
        with torch.no_grad():
            # Chrono initialisation (Tallec and Ollivier, 2018): the forget gates start with time
            # scales of up to twice the horizon.
            spans = torch.linspace(1, 2 * family.horizon, units).log()
            self.memory.get_parameter("bias_hh_l0")[: 2 * units] = torch.cat([-spans / 2, spans])
            self.memory.get_parameter("weight_ih_l0").mul_(units**0.5)
        self.head = linear(units, 1, generator)
        self.head.weight.data /= LOGIT_SCALE

    @classmethod
    def supports(cls, family: Family) -> bool:
        return isinstance(family, Bandit)

    def logits(
        self, pulled: Tensor, rewards: Tensor, first: int = 0, memory: Memory = None
    ) -> tuple[Tensor, Memory]:
        """Return the logits of the pull after each of those in `pulled`, and the LSTM's new state.

        `pulled` and the logits are [tasks, rollouts, time, arms]. `first` is the index of the first
        time step, and `memory` is the state before it.
        """
        time = (first + torch.arange(pulled.shape[2]).to(pulled)[:, None]) / self.family.horizon
        won = pulled * rewards[..., None]
        inputs = torch.stack([won, pulled - won, time.expand_as(pulled)], -1).movedim(2, 0)
        outputs, memory = self.memory(inputs.flatten(1, 3), memory)
        return LOGIT_SCALE * self.head(outputs).view(inputs.shape[:-1]).movedim(0, 2), memory

    def practise(
        self, goals: Tensor, rollouts: int, steps: int, generator: torch.Generator
    ) -> Iterator[Rollouts]:
        yield self._play(goals, rollouts, generator)[0]

    def _play(
        self, goals: Tensor, rollouts: int, generator: torch.Generator
    ) -> tuple[Rollouts, Tensor]:
        """Return rollouts, and the log-probabilities of the arms before each pull."""
        pulled, memory, choices = goals.new_zeros(len(goals), rollouts, goals.shape[1]), None, []
        # A generator separate from the world's, so that the world's draws match across agents.
        random = np.random.default_rng(generator.initial_seed())
        whims = random.random((self.family.horizon, *pulled.shape[:2], 1), np.float32)
        whim = torch.from_numpy(whims).to(goals)

        def pull(time: int, states: Tensor, rewards: Tensor) -> Tensor:
            nonlocal pulled, memory
            logits, memory = self.logits(pulled[:, :, None], rewards[..., None], time, memory)
            choices.append(logits[:, :, 0].log_softmax(-1))
            arm = (choices[-1].exp().cumsum(-1)[..., :-1] <= whim[time]).sum(-1)
            pulled = one_hot(arm, goals.shape[1]).to(goals)
            return pulled

        played = roll_out(self.family.world(goals, rollouts, generator), self.family.horizon, pull)
        return played, torch.stack(choices, 2)

    def gather(self, episodes: Episodes) -> list[RolloutBatch]:
        played, choices = self._play(
            episodes.task, episodes.query.x.shape[1], rollout_generator(episodes)
        )
        # Training scores a pull by its arm's odds: its expected reward, without the variance.
        shortfalls = (episodes.task - episodes.task.amax(1, keepdim=True))[:, None, None]
        regrets, chances = (played.actions * shortfalls).sum(-1), choices.exp()
        expected, doubt = (chances * shortfalls).sum(-1), (chances * choices).sum(-1)
        average = shortfalls.mean(-1).expand_as(expected)
        signs = torch.stack([played.alive, expected, expected**2, doubt, average], -1)
        left = torch.linspace(1, 0, self.family.horizon + 1)[:-1, None].to(signs)
        features = torch.cat([signs * left**power for power in (1, 2, 4)], -1)
        # All bandits share one baseline and one scale. Standardising each alone would give an easy
        # one as much weight as any other.
        earned, alive, features = (p.flatten(0, 1)[None] for p in (regrets, played.alive, features))
        gains = advantages(earned, alive, features, self.options.discount, self.options.gae_lambda)
        gains = gains.view_as(regrets) * len(regrets)
        return [RolloutBatch(played, gains, (choices * played.actions).sum(-1))]

    def surrogate(self, goals: Tensor, batches: list[RolloutBatch]) -> Tensor:
        [(played, gains, sampled)] = batches
        before = pad(played.actions, (0, 0, 1, -1)), pad(played.rewards, (1, -1))
        choices = self.logits(*before)[0].log_softmax(-1)
        entropy = -(choices.exp() * choices).sum(-1).mean((1, 2))
        log_ratio = (choices * played.actions).sum(-1) - sampled
        return -proximal(log_ratio, gains) - self.options.entropy_coefficient * entropy
