"""Scoring agents, by what they earn."""

from collections.abc import Iterator
from operator import itemgetter

import torch
from torch import Tensor

from engine.learners.control.base import Agent
from engine.tasks.control.locomotion import Locomotion
from engine.tasks.episode import Episodes, each


@torch.no_grad()
def agent_scores(
    agent: Agent, episodes: Episodes, steps: int | None = None
) -> Iterator[tuple[dict[str, Tensor], dict[int, Tensor]]]:
    """For a few tasks at a time: their scores by metric, and their returns after fewer updates."""
    family = agent.family
    for first in range(0, len(episodes.task), family.at_once):
        chunk = each(itemgetter(slice(first, first + family.at_once)), episodes)
        attempts = list(agent.attempts(chunk, steps))
        *earlier, last = (rollouts.returns() for rollouts in attempts)
        scores = {"return": last}
        if isinstance(family, Locomotion):
            upright = torch.cat([family.upright(rollouts.states) for rollouts in attempts], 1)
            scores["upright"] = upright.mean(1, dtype=last.dtype)
        if isinstance(family, Locomotion) and family.directed:
            speeds = family.speed(attempts[min(1, len(earlier))].states).mean(1)
            scores["right_way"] = (speeds * chunk.task[:, 0] > 0).to(last)
        yield scores, dict(enumerate(earlier))
