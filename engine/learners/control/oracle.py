"""The reference that is told the goal."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import pad

from engine.errors import FewsightError
from engine.learners.base import About
from engine.learners.control.gaussian import GaussianAgent, GaussianOptions
from engine.networks.base import Weights
from engine.rl.rollouts import Rollouts
from engine.tasks.control.base import Environment


class Oracle(GaussianAgent):
    """Is a task-conditioned policy: it gets the goal in the extra inputs that others adapt."""

    about = About(
        name="oracle",
        title="Oracle",
        group="Reference",
        paper="The oracle baseline of Finn, Abbeel and Levine (2017)",
        idea="Is told the goal, so it has nothing to find out by trying.",
        rule=r"\max_\theta \sum_i \mathbb{E}_{a \sim \pi_\theta(\cdot \mid s,\, g_i)}[R_i]",
        use_when="You can tell the policy its task. Here it shows what adapting could gain.",
        step=None,
        kinds=("control",),
        adapts=False,
        oracle=True,
        colour="#7B68A8",
        dash="dashdot",
    )

    def __init__(
        self, family: Environment, options: GaussianOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.spare = options.network.context - len(family.parameters)
        if self.spare < 0:
            raise FewsightError(f"The oracle needs a context of {len(family.parameters)} or more.")

    def start(self, goals: Tensor) -> Weights:
        """Return the initial weights, with the extra inputs set to each task's goal."""
        told = pad(self.family.hint(goals), (0, self.spare))
        return super().start(goals) | {"context": told[:, None]}

    def practise(
        self, goals: Tensor, rollouts: int, steps: int, generator: torch.Generator
    ) -> Iterator[Rollouts]:
        yield self.act(self.start(goals), goals, rollouts, generator)
