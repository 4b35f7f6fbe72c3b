"""The classic bandit strategies, which keep count of each arm's wins and pulls."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from engine.learners.base import About
from engine.learners.control.base import Agent
from engine.rl.rollouts import Rollouts, roll_out
from engine.settings import Settings
from engine.tasks.control.bandit import Bandit
from engine.tasks.episode import Episodes
from engine.tasks.family import Family

BONUSES = (0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)


class Counting(Agent):
    """Is a bandit strategy that scores each arm from its counts of wins and pulls.

    Every arm begins with one win and one loss, which is the uniform prior that its odds come from.
    """

    trained = False

    @classmethod
    def supports(cls, family: Family) -> bool:
        return isinstance(family, Bandit)

    @abstractmethod
    def appeal(self, wins: Tensor, pulls: Tensor, random: np.random.Generator) -> Tensor:
        """Score each arm; the highest is pulled. Counts and scores are [tasks, rollouts, arms]."""

    def practise(
        self, goals: Tensor, rollouts: int, steps: int, generator: torch.Generator
    ) -> Iterator[Rollouts]:
        arms = goals.shape[1]
        pulled = goals.new_zeros(len(goals), rollouts, arms)
        wins, pulls = pulled + 1, pulled + 2
        # A generator separate from the world's, so that the world's draws match across agents.
        random = np.random.default_rng(generator.initial_seed())
        tie_breaks = 1e-6 * torch.from_numpy(random.random(pulled.shape, np.float32)).to(goals)

        def pull(time: int, states: Tensor, rewards: Tensor) -> Tensor:
            nonlocal wins, pulls, pulled
            wins, pulls = wins + pulled * rewards[..., None], pulls + pulled
            best = (self.appeal(wins, pulls, random) + tie_breaks).argmax(-1)
            pulled = one_hot(best, arms).to(goals)
            return pulled

        yield roll_out(self.family.world(goals, rollouts, generator), self.family.horizon, pull)


class Greedy(Counting):
    """Pulls the arm with the highest posterior mean, and never explores on purpose."""

    about = About(
        name="greedy",
        title="Greedy",
        group="Reference",
        paper="Sutton and Barto (2018), Reinforcement Learning: An Introduction, chapter 2",
        idea="Always pulls the arm that looks best so far, and never explores on purpose.",
        rule=r"a = \arg\max_k \frac{1 + \text{wins}_k}{2 + \text{pulls}_k}",
        use_when="There are too few pulls left for exploring to pay.",
        step=None,
        kinds=("control",),
        colour="#8F7A5A",
        dash="dot",
    )

    def appeal(self, wins: Tensor, pulls: Tensor, random: np.random.Generator) -> Tensor:
        return wins / pulls


class Thompson(Counting):
    """Samples each arm's odds from its Beta posterior, and pulls the highest sample's arm."""

    about = replace(
        Greedy.about,
        name="thompson",
        title="Thompson sampling",
        paper="Thompson (1933)",
        idea="Guesses every arm's odds from what it has seen, and pulls the best guess.",
        rule=r"a = \arg\max_k p_k, \quad "
        r"p_k \sim \text{Beta}(1 + \text{wins}_k,\, 1 + \text{losses}_k)",
        use_when="There are many pulls, or you do not know how many.",
        colour="#2E9E6B",
        dash="dash",
    )

    def appeal(self, wins: Tensor, pulls: Tensor, random: np.random.Generator) -> Tensor:
        # PyTorch's Beta distribution takes no generator.
        return torch.from_numpy(random.beta(wins.cpu(), (pulls - wins).cpu())).float().to(wins)


class UCB(Counting):
    """Pulls the arm with the highest upper confidence bound: its mean plus an exploration bonus."""

    bonus: Tensor
    about = replace(
        Greedy.about,
        name="ucb",
        title="UCB",
        paper="Auer, Cesa-Bianchi and Fischer (2002)",
        idea="Adds a bonus to arms that it has seldom tried, and pulls the highest total.",
        rule=r"a = \arg\max_k \bar r_k + c \sqrt{2 \ln t \,/\, \text{pulls}_k}",
        use_when="You can tune its bonus on bandits like yours.",
        colour="#E08214",
        dash="longdash",
    )

    def __init__(self, family: Bandit, options: Settings, generator: torch.Generator) -> None:
        super().__init__(family, options, generator)
        self.register_buffer("bonus", torch.tensor(1.0))

    def appeal(self, wins: Tensor, pulls: Tensor, random: np.random.Generator) -> Tensor:
        return wins / pulls + self.bonus * (2 * pulls.sum(-1, keepdim=True).log() / pulls).sqrt()

    def tune(self, validation: Episodes) -> None:
        """Choose the bonus coefficient with the highest return on the validation bandits."""

        def loss(bonus: float) -> float:
            self.bonus.fill_(bonus)
            return float(self.validation_loss(validation).mean())

        self.bonus.fill_(min(BONUSES, key=loss))
