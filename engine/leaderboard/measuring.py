"""Scoring many models at once. Each batch of episodes is drawn once and shared by all of them."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree

from engine.device import choose_device, hardware
from engine.errors import FewsightError
from engine.evaluation.benchmarks import (
    BLOCK,
    SEED,
    TASKS,
    Benchmark,
    benchmark_named,
    benchmarks_for,
    published_for,
)
from engine.evaluation.evaluate import Scores, evaluate
from engine.evaluation.metrics import CONFIDENCE, RELIABILITY
from engine.evaluation.reliability import Reliability
from engine.evaluation.statistics import Score
from engine.leaderboard.results import FINE, ROUGH, Result, Row, Step, current_result, pack
from engine.models import store
from engine.models.card import CARD, Card
from engine.models.model import Model
from engine.networks.memo import remember
from engine.parallel import spread
from engine.progress import Progress, silent
from engine.tasks import family_named
from engine.tasks.control.base import Environment
from engine.tasks.episode import Episodes, tree_map
from engine.tasks.family import Family

STEPS = (0, 1, 2, 3, 5, 10, 20, 50)
PIECE = 4 * BLOCK  # episodes that a worker takes at a time. The first piece gets quantiles too.
CURVE_PIECE = 3 * PIECE  # after the first: sorted by size, more tasks need less padding

Plan = list[tuple[Benchmark, list[str]]]


@dataclass(frozen=True)
class Piece:
    """Describes a worker's unit of work: some models on a range of one benchmark's episodes."""

    models: tuple[tuple[str, str], ...]  # names and digests, all of one family
    key: str  # of the benchmark
    start: int
    stop: int
    device: str


@dataclass(frozen=True)
class Outcome:
    """Holds one model's scores on one piece, and how they were measured."""

    scores: Scores  # as arrays, since tensors would pass between processes as open files
    seconds: float
    steps: int
    hardware: str


def measure(
    models: Sequence[str],
    *,
    tasks: int | None = None,
    only: str = "",
    published: bool = False,
    device: str | None = None,
    workers: int = 1,
    progress: Progress = silent,
) -> Iterator[Result]:
    """Score models on their benchmarks, and yield each finished row as a result of its own."""
    digests = {name: _card(name).digest for name in models}
    plan = [
        (benchmark, tuple((name, digests[name]) for name in names))
        for benchmark, names in planned(models, only, published)
    ]
    place = str(choose_device(device))
    pieces = [
        (index, Piece(group, benchmark.key, start, stop, place))
        for index, (benchmark, group) in enumerate(plan)
        for start, stop in _spans(benchmark, tasks or benchmark.tasks)
    ]
    fingerprints = [benchmark.family.fingerprint() for benchmark, _ in plan]
    sizes = np.cumsum([(piece.stop - piece.start) * len(piece.models) for _, piece in pieces])

    def outcomes() -> Iterator[tuple[int, list[Outcome]]]:
        work = spread(_run, [piece for _, piece in pieces], workers)
        for outcome, (index, _), done in zip(work, pieces, sizes, strict=True):
            progress(int(done), int(sizes[-1]), "Scoring")
            yield index, outcome

    progress(0, int(sizes[-1]), "Scoring")
    for index, finished in groupby(outcomes(), key=lambda item: item[0]):
        benchmark, group = plan[index]
        by_model = zip(*(outcome for _, outcome in finished), strict=True)
        for (name, digest), parts in zip(group, by_model, strict=True):
            row = _row(benchmark, fingerprints[index], parts)
            yield Result(model=name, digest=digest, rows=(row,))


def planned(models: Sequence[str], only: str = "", published: bool = False) -> Plan:
    """List the benchmarks to run, each with the models that can take it.

    `only` picks benchmarks by name ("5-shot") or by key ("sinusoid, 5-shot").
    """
    cards = {name: _card(name) for name in models}
    families: dict[Family, list[str]] = {}
    for name, card in cards.items():
        families.setdefault(_tested_on(card), []).append(name)
    offered = [
        (benchmark, able)
        for family, names in families.items()
        for benchmark in (published_for if published else benchmarks_for)(family)
        if (able := [name for name in names if cards[name].recipe.takes(benchmark.ways)])
    ]
    if not offered:
        raise FewsightError(f"These models have no {'published ' * published}benchmark.")
    plan = [(one, names) for one, names in offered if only in ("", one.name, one.key)]
    if not plan:
        known = "; ".join(benchmark.key for benchmark, _ in offered)
        raise FewsightError(f"No benchmark is called {only!r}. Choose from: {known}.")
    return plan


def unscored(
    models: Sequence[str], tasks: int | None, only: str, published: bool, *, shipped: bool = False
) -> list[str]:
    """List the models that lack one of the planned rows, or have it from too few tasks.

    With `shipped`, the user's own results do not count.
    """
    found = {name: current_result(_card(name), shipped=shipped) for name in models}
    held = {name: {row.key: row.tasks for row in result.rows} for name, result in found.items()}
    lacking = {
        name
        for benchmark, names in planned(models, only, published)
        for name in names
        if held[name].get(benchmark.key, 0) < (tasks or benchmark.tasks)
    }
    return [name for name in models if name in lacking]


def _spans(benchmark: Benchmark, tasks: int) -> Iterator[tuple[int, int]]:
    if isinstance(benchmark.family, Environment):
        return pairwise([*range(0, tasks, math.lcm(5 * benchmark.family.at_once, BLOCK)), tasks])
    size = CURVE_PIECE if benchmark.family.kind == "curve" else PIECE
    return pairwise([0, *range(PIECE, tasks, size), tasks])


def _card(model: str) -> Card:
    return Card.read(store.locate(model) / CARD)


def _tested_on(card: Card) -> Family:
    """Return the family that a model is tested on: the usual ranges, whatever it trained on."""
    if card.recipe.table:
        raise FewsightError(
            f"{card.name} was fitted to a table, so it has no benchmark. `fewsight fit` scores it."
        )
    if card.recipe.own:
        raise FewsightError(f"{card.name} was trained on your own tasks. engine.compare scores it.")
    return family_named(card.recipe.family)


@lru_cache(maxsize=32)
def _loaded(name: str, digest: str, device: str) -> Model:
    model = Model.load(name, device=device)
    if model.card.digest != digest:
        raise FewsightError(f"{name} was replaced while it was being scored. Try again.")
    if model.family.kind == "image" and model.device.type == "cpu":
        remember(model.learner)
    return model


def _run(piece: Piece) -> list[Outcome]:
    models = [_loaded(name, digest, piece.device) for name, digest in piece.models]
    benchmark = benchmark_named(_tested_on(models[0].card), piece.key)
    episodes = tree_map(
        lambda tensor: tensor.to(piece.device), benchmark.batch(piece.start, piece.stop)
    )
    return [_outcome(model, episodes, quantiles=piece.start == 0) for model in models]


def _outcome(model: Model, episodes: Episodes, *, quantiles: bool) -> Outcome:
    learner, began = model.learner, time.perf_counter()
    scores = evaluate(learner, [episodes], on_the_way=STEPS, detail="all" if quantiles else "cheap")
    arrays, seconds = _pytree.tree_map(Tensor.numpy, scores), time.perf_counter() - began
    return Outcome(arrays, seconds, learner.default_steps, hardware(model.device))


def _row(benchmark: Benchmark, data: str, parts: Sequence[Outcome]) -> Row:
    metrics, by_step = Scores.joined([_pytree.tree_map(torch.from_numpy, p.scores) for p in parts])
    if CONFIDENCE in metrics:
        reliability: Reliability | None = Reliability.of_classes(metrics.pop(CONFIDENCE))
    else:
        reliability = Reliability.of(metrics.pop(RELIABILITY, None))
    first = next(iter(metrics))
    kept = {"mse": ROUGH, "log_likelihood": ROUGH} if first == "mse" else {first: FINE}
    most = TASKS if first == "return" else None
    block = 1 if benchmark.tasks < TASKS and first == "return" else BLOCK
    return Row(
        family=benchmark.family.name,
        benchmark=benchmark.name,
        shape=benchmark.shape,
        data=data,
        seed=SEED,
        tasks=len(metrics[first]),
        steps=parts[0].steps,
        scores={metric: Score.of(scores) for metric, scores in metrics.items()},
        quantile_tasks=len(metrics.get("crps", ())),
        episodes={k: pack(metrics[k][:most], bits) for k, bits in kept.items() if k in metrics},
        by_step={step: Step.of(scores, block) for step, scores in by_step.items()},
        block=block,
        whole=Step.of(metrics[first], block) if most and len(metrics[first]) > most else None,
        reliability=reliability,
        hardware=parts[0].hardware,
        torch_version=torch.__version__,
        seconds=round(sum(part.seconds for part in parts), 2),
    )
