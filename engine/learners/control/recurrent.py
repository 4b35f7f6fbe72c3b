"""RL² with continuous actions, for comparison with the gradient learners on navigation."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import pad

from engine.learners.control.base import Agent, PPOOptions, RolloutBatch, rollout_generator
from engine.learners.control.finetune import UPDATES
from engine.learners.control.gaussian import LOG_NOISE
from engine.learners.control.rl2 import RL2
from engine.networks.mlp import perceptron
from engine.networks.recurrent import read_masked, sequence_lstm
from engine.rl.advantages import advantages
from engine.rl.objectives import proximal
from engine.rl.rollouts import Rollouts, roll_out
from engine.tasks.control.navigation import Navigation
from engine.tasks.episode import Episodes, EpisodeSpec, tree_map
from engine.tasks.family import Family

REWARD_GAIN = 4.0  # brings a step's reward to about unit size


class RecurrentOptions(PPOOptions):
    """Adds the size of the policy's LSTM to the settings of PPO."""

    units: int = Field(64, ge=2, le=256, description="Of the memory")


class RecurrentPolicy(Agent):
    """Is RL² for navigation: it adapts through an LSTM's state, with its weights fixed.

    The LSTM reads each state, the last action and reward, and whether an episode just began.

    A trial is a run of episodes in one task. The memory lasts through it, and training raises its
    total reward. The rollouts of a set belong to separate trials, which share nothing.
    """

    Options = RecurrentOptions
    options: RecurrentOptions
    default_steps = UPDATES
    about = replace(
        RL2.about,
        rule=r"h_t = \text{LSTM}_\theta(h_{t-1}, s_t, a_{t-1}, r_{t-1}, d_{t-1}), \quad"
        r"\max_\theta \mathbb{E} \sum_t r_t",
        step="one more episode, with the memory of those before it",
    )

    def __init__(
        self, family: Navigation, options: RecurrentOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        units, inputs = options.units, family.input_shape[0] + family.actions + 2
        self.memory = sequence_lstm(inputs, units, generator)
        self.memory.get_parameter("weight_ih_l0").data.mul_((units / inputs) ** 0.5 * 2)
        self.head = perceptron([units, units, 2 * family.actions], generator)

    @classmethod
    def supports(cls, family: Family) -> bool:
        return isinstance(family, Navigation)

    @classmethod
    def training_rollouts(cls, shape: EpisodeSpec) -> int:
        return (UPDATES + 1) * shape.queries[1]

    def inputs(self, states: Tensor, actions: Tensor, rewards: Tensor, began: Tensor) -> Tensor:
        """Join states with the actions and rewards that led to them, which are zero at first."""
        signals = torch.stack([REWARD_GAIN * rewards, began.to(rewards)], -1)
        return torch.cat([self.family.observe(states), actions.clamp(-1, 1), signals], -1)

    def policy(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean action and the logarithm of its standard deviation."""
        mean, log_noise = self.head(outputs).chunk(2, -1)
        return mean, (log_noise - 0.5).clamp(*LOG_NOISE)

    def practise(
        self, goals: Tensor, rollouts: int, steps: int, generator: torch.Generator
    ) -> Iterator[Rollouts]:
        family, size = self.family, (len(goals), rollouts, self.family.actions)
        memory = (goals.new_zeros(1, len(goals) * rollouts, self.options.units),) * 2
        last = goals.new_zeros(size)

        def act(time: int, states: Tensor, rewards: Tensor) -> Tensor:
            nonlocal memory, last
            began = torch.full_like(rewards, time == 0)
            inputs = self.inputs(states, last * (time > 0), rewards, began)
            outputs, later = self.memory(inputs.flatten(0, 1)[None], memory)
            alive = world.alive.view(1, -1, 1)  # a rollout that has ended waits for the others
            memory = later[0].where(alive, memory[0]), later[1].where(alive, memory[1])
            mean, log_noise = self.policy(outputs.view(*size[:2], -1))
            last = mean + log_noise.exp() * noise[time]
            return last

        for _ in range(steps + 1):
            world = family.world(goals, rollouts, generator)
            noise = torch.randn((family.horizon, *size), generator=generator).to(goals)
            yield roll_out(world, family.horizon, act)

    def log_probs(self, trials: Rollouts) -> Tensor:
        """Return each action's log-probability, up to a constant: [tasks, rollouts, time].

        `trials` holds the LSTM's inputs as its states.
        """
        outputs = read_masked(self.memory, trials.states.flatten(0, 1), trials.alive.flatten(0, 1))
        mean, log_noise = self.policy(outputs.unflatten(0, trials.alive.shape[:2]))
        return (-((trials.actions - mean) / log_noise.exp()).square() / 2 - log_noise).sum(-1)

    @torch.no_grad()
    def gather(self, episodes: Episodes) -> list[RolloutBatch]:
        """Play whole trials, and return one batch in which each trial is a single rollout."""
        goals, rollouts = episodes.task, episodes.query.x.shape[1]
        played = self.practise(goals, rollouts, UPDATES, rollout_generator(episodes))
        parts = [self._seen(one, goals, UPDATES - index) for index, one in enumerate(played)]
        trials = Rollouts(
            *(torch.cat(each, 2) for each in zip(*(p[0] for p in parts), strict=True))
        )
        features = torch.cat([p[1] for p in parts], 2)
        # Move the padding to the end, so that each episode follows straight on from the last.
        order = (~trials.alive).byte().argsort(dim=2, stable=True)
        order = order[..., : int(trials.alive.sum(2).max())]
        trials, features = tree_map(
            lambda t: t.take_along_dim(order.view(*order.shape, *[1] * (t.dim() - 3)), 2),
            (trials, features),
        )
        # One baseline for all tasks, as each has too few trials for its own.
        rewards, alive, features = (
            part.flatten(0, 1)[None] for part in (trials.rewards, trials.alive, features)
        )
        gains = advantages(rewards, alive, features, self.options.discount, self.options.gae_lambda)
        gains = gains.view_as(trials.rewards) * len(goals)
        return [RolloutBatch(trials, gains, self.log_probs(trials))]

    def _seen(self, episode: Rollouts, goals: Tensor, left: int) -> tuple[Rollouts, Tensor]:
        """Return an episode with the LSTM's inputs as its states, and features for its baseline.

        The features use the goal, which is safe because only the baseline sees them, never the
        policy. `left` is the number of episodes still to come in the trial.
        """
        states = episode.states[:, :, :-1]
        before = pad(episode.actions, (0, 0, 1, -1)), pad(episode.rewards, (1, -1))
        began = pad(torch.zeros_like(episode.rewards[..., 1:]), (1, 0), value=1)
        distance = (states - goals[:, None, None]).norm(dim=-1)
        remaining = torch.linspace(1, 0, distance.shape[-1]).to(distance).expand_as(distance)
        ahead = left * goals.norm(dim=-1)[:, None, None].expand_as(distance)
        own = torch.stack([torch.ones_like(distance), distance, distance.square()], -1)
        later = torch.stack([ahead, ahead.square(), torch.full_like(ahead, left)], -1)
        features = torch.cat([own, own * remaining[..., None], later], -1)
        return episode._replace(states=self.inputs(states, *before, began)), features

    def surrogate(self, goals: Tensor, batches: list[RolloutBatch]) -> Tensor:
        [(trials, gains, sampled)] = batches
        return -proximal(self.log_probs(trials) - sampled, gains)
