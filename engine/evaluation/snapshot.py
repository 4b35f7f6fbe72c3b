"""Snapshots of a learner's predictions on one fixed task, cheap enough to repeat in training."""

from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from engine.evaluation import regions
from engine.evaluation.benchmarks import benchmarks
from engine.evaluation.evaluate import evaluate
from engine.evaluation.metrics import LEVEL
from engine.evaluation.statistics import Score
from engine.learners.base import Learner, MetaLearner
from engine.learners.control.base import Agent
from engine.settings import Settings
from engine.tasks.control.base import Environment
from engine.tasks.curves import CurveFamily, CurveTask
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import Family, stream
from engine.tasks.plane import PlaneFamily

SHOTS = 5
CURVE_GRID = 121
SNAPSHOT_ROLLOUTS = 20
SNAPSHOT_UPDATES = 1  # the later updates get their step sizes only when training ends
SCORED_TASKS = {"curve": 50, "plane": 50, "image": 5}

Row = list[float]


class CurveSnapshot(Settings):
    """Holds a regression task, and the predicted curve before and after adapting to it."""

    kind: Literal["curve"] = "curve"
    x: Row
    y: Row
    grid: Row
    truth: Row
    before: Row
    after: Row
    band: list[Row]  # the lower and upper edge, or nothing


class PlaneSnapshot(Settings):
    """Holds a support set on the plane, and the adapted class probabilities on a grid."""

    kind: Literal["plane"] = "plane"
    points: list[Row]
    labels: list[int]
    ticks: Row  # the grid's positions, along both axes
    probabilities: list[Row]  # [ways, grid], row by row from the bottom


class ImageSnapshot(Settings):
    """Holds a soft confusion matrix for one episode of images."""

    kind: Literal["image"] = "image"
    shots: int
    probabilities: list[Row]  # [true class, predicted class], averaged over the queries


class ControlSnapshot(Settings):
    """Holds an agent's mean cumulative reward at each time step, before and after adapting."""

    kind: Literal["control"] = "control"
    before: Row  # empty for an agent that takes no updates
    after: Row


Snapshot = Annotated[
    CurveSnapshot | PlaneSnapshot | ImageSnapshot | ControlSnapshot, Field(discriminator="kind")
]


def scored_tasks(family: Family) -> int:
    """Return the number of validation tasks that `quick_score` uses for a family."""
    return family.at_once if isinstance(family, Environment) else SCORED_TASKS[family.kind]


def fixed_task(family: CurveFamily) -> CurveTask:
    """Pick, from a family's first few tasks, one that is not flat and has well-spaced points."""

    def clarity(task: CurveTask) -> float:
        x, y = task.points(SHOTS, 0)
        return y.std() * np.diff(np.sort(x)).min()

    return max(map(family.task, range(8)), key=clarity)


@torch.no_grad()
def snapshot(learner: MetaLearner, device: torch.device) -> Snapshot:
    """Record a learner's predictions, or an agent's rewards, on one fixed task of its family."""
    family = learner.family
    episode = tree_map(lambda tensor: tensor.to(device), _first_episode(family))
    if isinstance(learner, Agent):
        return _control(learner, episode.task)
    assert isinstance(learner, Learner)
    if isinstance(family, CurveFamily):
        return _curve(learner, family, device)
    if isinstance(family, PlaneFamily):
        return _plane(learner, episode.support, family.x_range)
    return _images(learner, episode)


def quick_score(learner: MetaLearner, device: torch.device) -> float | None:
    """Return the mean headline metric on a few validation tasks, or None if it is not finite.

    Unlike training losses, it can be compared between learners.
    """
    family = learner.family
    episodes = benchmarks(family)[0].episodes(scored_tasks(family), "validation")
    steps = SNAPSHOT_UPDATES if family.kind == "control" else None
    scores = evaluate(learner, episodes, steps, detail="headline", device=device)
    return Score.of(scores.headline).mean


def _first_episode(family: Family) -> Episodes:
    return next(benchmarks(family)[0].episodes(1, "validation"))


def _curve(learner: Learner, family: CurveFamily, device: torch.device) -> CurveSnapshot:
    task, grid = fixed_task(family), np.linspace(*family.x_range, CURVE_GRID)
    x, y = task.points(SHOTS, family.noise)
    inputs, targets, queries = (
        torch.tensor(values, dtype=torch.float32, device=device)[None, :, None]
        for values in (x, y, grid)
    )
    support = Examples(inputs, targets, torch.ones_like(inputs[..., 0], dtype=torch.bool))
    answer = learner.answer(support)
    mixture = answer.distribution(queries)
    tails = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
    return CurveSnapshot(
        x=_stored(x),
        y=_stored(y),
        grid=_stored(grid),
        truth=_stored(task.curve(grid)),
        before=_stored(learner.answer(support, 0).outputs(queries).flatten()),
        after=_stored(answer.outputs(queries).flatten()),
        band=[] if mixture is None else _stored(mixture.quantiles(tails)[:, 0]),
    )


def _plane(learner: Learner, support: Examples, span: regions.Span) -> PlaneSnapshot:
    nodes = torch.tensor(regions.grid(span)).to(support.x)
    return PlaneSnapshot(
        points=_stored(support.x[support.mask]),
        labels=support.y[support.mask].argmax(1).tolist(),
        ticks=_stored(nodes[: regions.SIDE, 0]),
        probabilities=_stored(learner.answer(support).outputs(nodes[None])[0].softmax(1).T),
    )


def _images(learner: Learner, episode: Episodes) -> ImageSnapshot:
    support, query = episode.support, episode.query
    truth = query.y[query.mask]
    predicted = learner.answer(support).outputs(query.x)[query.mask].softmax(1)
    return ImageSnapshot(
        shots=int(support.y[support.mask].sum(0).max()),
        probabilities=_stored((truth / truth.sum(0).clamp_min(1)).T @ predicted),
    )


def _control(agent: Agent, goal: Tensor) -> ControlSnapshot:
    rollouts = agent.family.rollouts if agent.about.step else SNAPSHOT_ROLLOUTS
    attempts = agent.practise(goal, rollouts, SNAPSHOT_UPDATES, stream("snapshot"))
    *earlier, last = (_stored(tried.rewards[0].mean(0).cumsum(0)) for tried in attempts)
    return ControlSnapshot(before=earlier[0] if earlier else [], after=last)


def _stored(values: Tensor | np.ndarray) -> Any:
    """Round values to short, finite numbers in lists, even if the learner diverged."""
    return (
        torch.as_tensor(values)
        .cpu()
        .double()
        .nan_to_num()
        .clamp(-1e6, 1e6)
        .round(decimals=3)
        .tolist()
    )
