"""What `fewsight bench` measured, one file for each model."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from engine.card import Card
from engine.device import hardware
from engine.errors import FewsightError
from engine.evaluation.benchmarks import SEED, TASKS, benchmarks_for
from engine.evaluation.metrics import RELIABILITY
from engine.evaluation.reliability import Reliability
from engine.evaluation.scoring import Score, score
from engine.files import write_atomically
from engine.model import Model
from engine.paths import SHIPPED, home
from engine.settings import Settings
from engine.versioned import Versioned


class Row(Settings):
    family: str
    benchmark: str
    data: str  # the fingerprint of the data set, if there is one
    tasks: int
    steps: int
    scores: dict[str, Score]
    reliability: Reliability | None = None
    seconds: float


class Result(Versioned):
    model: str
    digest: str  # of the card and weights that were measured
    seed: int
    hardware: str
    rows: tuple[Row, ...]


def measure(
    model: Model, tasks: int = TASKS, advance: Callable[[int], None] = lambda tasks: None
) -> Result:
    rows = []
    for benchmark in benchmarks_for(model.family):
        began = time.perf_counter()
        values = score(model.learner, benchmark.episodes(tasks), model.device, advance=advance)
        reliability = Reliability.of(values.pop(RELIABILITY, None))
        rows.append(
            Row(
                family=benchmark.family.name,
                benchmark=benchmark.name,
                data=benchmark.family.fingerprint(),
                tasks=tasks,
                steps=model.learner.default_steps,
                scores={metric: Score.of(episodes) for metric, episodes in values.items()},
                reliability=reliability,
                seconds=round(time.perf_counter() - began, 2),
            )
        )
    return Result(
        model=model.name,
        digest=model.card.digest,
        seed=SEED,
        hardware=hardware(model.device),
        rows=tuple(rows),
    )


def result_path(name: str, *, shipped: bool) -> Path:
    return SHIPPED / name / "result.json" if shipped else home() / "results" / f"{name}.json"


def save(result: Result, *, ship: bool = False) -> None:
    write_atomically(result_path(result.model, shipped=ship), result.encoded())


def current_result(card: Card) -> Result | None:
    """The fullest result that was measured on these very weights; the user's own wins a tie."""
    found = []
    for shipped in (False, True):
        with suppress(FewsightError):
            found.append(Result.read(result_path(card.name, shipped=shipped)))
    current = [result for result in found if result.digest == card.digest]
    return max(current, key=lambda result: sum(row.tasks for row in result.rows), default=None)
