"""An agent's meta-step: collect rollouts with the current weights, then run PPO's epochs."""

from operator import itemgetter
from typing import cast

import torch

from engine.errors import FewsightError
from engine.learners.control.base import Agent
from engine.recipes.schema import Train
from engine.tasks.episode import tree_map
from engine.tasks.family import stream
from engine.training.batches import Batch
from engine.training.step import MetaStep, Optimiser
from engine.training.stepper import Stepper, build_stepper

RECENT = 0.1  # the last iteration's share in the reported loss


def reinforcing(agent: Agent, stage: Train, ranks: int, state: Optimiser, batch: Batch) -> Stepper:
    """Build the stepper that trains an agent with PPO.

    The loss that it reports is the negative return, because PPO's surrogate loss says nothing about
    progress.
    """
    epochs, parts = agent.options.epochs, min(agent.options.minibatches, stage.tasks // ranks)
    if stage.precision != "float32" or stage.chunk:
        raise FewsightError("Agents train in float32, and take `minibatches` in place of `chunk`.")
    # Adam and its schedule count minibatches.
    counts = {"iterations": stage.iterations * epochs * parts, "tasks": stage.tasks / parts}
    step = MetaStep(agent, stage.model_copy(update=counts))
    update = build_stepper(step, "eager", state, batch)

    def stepper(state: Optimiser, batch: Batch) -> Optimiser:
        episodes, before = batch[0], state
        step.publish(state.weights)
        batches = agent.gather(episodes)
        order = stream("minibatches", int(state.step))
        for _ in range(epochs):
            for tasks in torch.randperm(len(episodes.task), generator=order).tensor_split(parts):
                state = update(
                    state, cast(Batch, tree_map(itemgetter(tasks), (episodes.task, batches)))
                )
        loss = -batches[-1].rollouts.returns().mean()
        return state._replace(
            loss=before.loss.lerp(loss, RECENT) if before.step else loss,
            skipped=state.skipped.minimum(before.skipped + 1),
        )

    return stepper
