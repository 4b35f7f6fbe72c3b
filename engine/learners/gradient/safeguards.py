"""Keeping an inner loop from diverging, by shortening its steps."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from engine.learners.gradient.descent import TINY, Iterate, Objective, Rule, after
from engine.learners.halvings import note_halving
from engine.networks.base import Weights
from engine.tasks.curves import CurveFamily
from engine.tasks.episode import Episodes, in_chunks, tree_map

if TYPE_CHECKING:
    from engine.learners.gradient.maml import MAML

# An error below this share of a chart's height is never taken for divergence. With classes, the
# slack is one nat of loss.
SLACK = 1 / 12
SHOTS, SETTLING_TASKS = 5, 1000
RARELY = 0.004  # the share of validation tasks that may need the net, well inside 1% of test tasks
SHRINK, MOST_SHRINKS = 0.9, 30
MOST_HALVINGS = 100
ROUNDING = 1e-4  # a decrease below this share of the loss cannot be told from rounding error


def stepper(learner: "MAML") -> Callable[[Iterate, Weights], Iterate]:
    """Return what takes the steps of one inner loop: the safety net, if the learner has it.

    The net is off in training, so that the learner cannot come to rely on it.
    """
    options, family = learner.options, learner.family
    if options.line_search or not options.safety_net or learner.training:
        return Iterate.after
    height = family.y_range[1] - family.y_range[0] if isinstance(family, CurveFamily) else 1 / SLACK
    return SafetyNet((SLACK * height) ** 2).step


def settle_step_sizes(learner: "MAML", validation: Episodes) -> None:
    """Shrink learned step sizes until 5-shot tasks rarely need the safety net.

    Training pushes them to the edge of stability for its own number of steps, and tests take more.
    """
    if not (learner.has_safety_net and learner.options.learn_step_sizes):
        return
    support = validation.support
    if learner.family.kind == "curve":
        support = tree_map(lambda tensor: tensor[:, :SHOTS], support)
    full = (support.count() >= SHOTS).nonzero()[:SETTLING_TASKS, 0]
    chunks = (
        in_chunks(tree_map(itemgetter(full), validation._replace(support=support)))
        if len(full)
        else ()
    )
    supports = [chunk.support for chunk in chunks]
    log_rates = list(learner.log_rates.values())
    for _ in range(MOST_SHRINKS):
        acted = sum(int(learner.safety_net_acted(each).sum()) for each in supports)
        if acted <= RARELY * len(full):
            return
        torch._foreach_add_(log_rates, math.log(SHRINK))
    # Shrinking did not help, so restore the step sizes: a learner that barely moves is no better.
    torch._foreach_sub_(log_rates, MOST_SHRINKS * math.log(SHRINK))


class SafetyNet:
    """Halves a task's steps whenever one would diverge.

    A step diverges if it takes the loss above twice the initial loss plus `slack`. A halving also
    applies to all later steps. Until the first, the steps are exactly the rule's, overshoots and
    oscillations included.
    """

    def __init__(self, slack: float) -> None:
        self.slack = slack
        self.ceiling: Tensor | None = None
        self.share: Tensor | None = None  # of each task's steps, once any has been halved

    def step(self, iterate: Iterate, whole: Weights) -> Iterate:
        """Take as much of the `whole` step as is safe."""
        if self.ceiling is None:
            self.ceiling = 2 * iterate.loss() + self.slack
        for _ in range(MOST_HALVINGS):
            trial = iterate.after(whole if self.share is None else _scaled(whole, self.share))
            safe = trial.loss() <= self.ceiling
            if safe.all() or not (diverges := ~safe & iterate.loss().isfinite()).any():
                break
            note_halving(diverges)
            share = torch.ones_like(self.ceiling) if self.share is None else self.share
            self.share = torch.where(diverges, share / 2, share)
        return trial


def with_line_search(rule: Rule, objective: Objective, *, second_order: bool) -> Rule:
    """Wrap `rule` so that it shortens each step that overshoots, by quadratic interpolation.

    The step is cut back to the minimum of a parabola fitted through one trial of it. The cut is
    continuous in the data, and second-order learners train through it. They come to rely on it, so
    a learner with a line search is no longer the method of its paper.
    """

    def update(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
        step = rule(weights, loss, grads)
        with torch.set_grad_enabled(second_order):
            fall = torch.stack([(grads[n] * step[n]).flatten(1).sum(1) for n in step]).sum(0)
            # A learned step may point uphill. It is then kept only if its trial does not raise
            # the loss.
            fall = fall.clamp_min(0)
            # A non-negative parabola has its minimum before 2·loss/fall, so the trial stops there.
            reach = ((2 * loss + TINY) / (fall + TINY)).clamp_max(1)
            fall = reach * fall
            bend = objective(after(weights, _scaled(step, reach))) - loss + fall
            fall = fall + ROUNDING * loss + TINY
            share = reach * fall / torch.maximum(2 * bend, fall)
        return _scaled(step, share)

    return update


def _scaled(step: Weights, share: Tensor) -> Weights:
    return {n: part * share.reshape(-1, *[1] * (part.dim() - 1)) for n, part in step.items()}
