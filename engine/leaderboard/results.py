"""What `fewsight bench` measured, one file for each model."""

import base64
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import AfterValidator, Field, model_validator
from torch import Tensor

from engine.errors import FewsightError
from engine.evaluation.benchmarks import BLOCK
from engine.evaluation.metrics import METRICS
from engine.evaluation.reliability import Reliability
from engine.evaluation.statistics import Score
from engine.files import locked, write_atomically
from engine.models.card import Card
from engine.models.store import result_path
from engine.paths import SHIPPED, home
from engine.settings import Settings, unset
from engine.tasks.episode import EpisodeSpec
from engine.versioned import NewerFormat, Versioned

ROUGH, FINE = 7, 15  # bits kept of a float's fraction: errors under 0.4% and 0.002%


def pack(values: Tensor, bits: int = FINE) -> str:
    """Encode floats as compressed text, keeping `bits` of each mantissa.

    Rounding them and grouping their bytes by significance makes them compress well.
    """
    dropped = 23 - bits
    words = values.float().nan_to_num(torch.nan, torch.inf, -torch.inf).numpy().view("<u4")
    rounded = ((words + (1 << dropped - 1)) >> dropped << dropped).astype("<u4")
    planes = rounded.view(np.uint8).reshape(-1, 4).T.tobytes()
    return base64.b85encode(zlib.compress(planes, 9)).decode()


@lru_cache(maxsize=8192)  # Base85 is decoded in pure Python, and every ranking reads the same rows
def _inflated(text: str) -> bytes:
    return zlib.decompress(base64.b85decode(text))


def unpack(text: str) -> np.ndarray:
    """Decode the floats that `pack` encoded."""
    planes = np.frombuffer(_inflated(text), np.uint8).reshape(4, -1)
    return planes.T.copy().view("<f4")[:, 0].astype(float)


def _decodable(text: str) -> str:
    try:
        unpack(text)
    except (ValueError, zlib.error):
        raise ValueError("these scores cannot be decoded") from None
    return text


Packed = Annotated[str, AfterValidator(_decodable)]


class Step(Settings):
    """Summarises the headline metric after some number of adaptation steps."""

    score: Score
    blocks: Packed  # the means of whole blocks of episodes: enough for a paired difference

    @classmethod
    def of(cls, values: Tensor, block: int = BLOCK) -> Self:
        """Summarise the episodes' scores, and keep the mean of each complete block."""
        return cls(score=Score.of(values), blocks=pack(block_means(values, block)))


def block_means(values: Tensor, block: int) -> Tensor:
    """Return the mean of each complete block of episodes."""
    return values[: len(values) // block * block].double().reshape(-1, block).mean(1)


class Row(Settings):
    """Holds one model's scores on one benchmark."""

    family: str
    benchmark: str
    shape: EpisodeSpec
    data: str  # the fingerprint of the data set, if there is one
    seed: int
    tasks: int
    steps: int
    scores: dict[str, Score]  # the headline metric first
    quantile_tasks: int  # CRPS and width are slow, so they come from the first tasks alone
    episodes: dict[str, Packed]  # each episode's score, for the metrics that rank
    by_step: dict[int, Step]  # after fewer steps than `steps`
    block: int = Field(BLOCK, ge=1, exclude_if=lambda size: size == BLOCK)  # episodes in each
    # Set where `episodes` would be too long to keep whole, and holds only the first.
    whole: Step | None = Field(None, exclude_if=unset)
    reliability: Reliability | None
    hardware: str
    torch_version: str
    seconds: float  # spent on the whole row; `timing` has the times that can be compared

    @model_validator(mode="after")
    def _complete(self) -> Self:
        known = self.episodes.keys() <= self.scores.keys() <= METRICS.keys()
        if not (known and self.scores and self.metric in self.episodes):
            raise ValueError("its metrics do not match its episodes")
        if not all(0 < len(unpack(text)) <= self.tasks for text in self.episodes.values()):
            raise ValueError("its number of episodes does not match their scores")
        return self

    @property
    def key(self) -> str:
        """The benchmark's key, such as "sinusoid, 5-shot"."""
        return f"{self.family}, {self.benchmark}"

    @property
    def metric(self) -> str:
        """The name of the headline metric."""
        return next(iter(self.scores))

    @property
    def diverged(self) -> float:
        """The share of episodes in which the model diverged."""
        score = self.scores.get("diverged")
        return (score and score.mean) or 0.0

    def blocks(self, metric: str, steps: int | None = None) -> np.ndarray:
        """Return the mean of each block of episodes, after `steps` if that was recorded."""
        if kept := self.by_step.get(-1 if steps is None else steps, self.whole):
            return unpack(kept.blocks)
        return block_means(torch.from_numpy(unpack(self.episodes[metric])), self.block).numpy()


class RetrainedRow(Settings):
    """Holds what ranking needs of a row that was measured on another seed's weights."""

    data: str
    tasks: int
    final: dict[str, Packed]  # the means of blocks, for the metrics that rank
    by_step: dict[int, Packed]
    diverged: float = Field(0.0, exclude_if=lambda share: not share)

    @classmethod
    def of(cls, row: Row) -> Self:
        """Keep a row's means of blocks."""
        return cls(
            data=row.data,
            tasks=row.tasks,
            final={metric: pack(torch.from_numpy(row.blocks(metric))) for metric in row.episodes},
            by_step={steps: step.blocks for steps, step in row.by_step.items()},
            diverged=row.diverged,
        )

    def matches(self, row: Row) -> bool:
        """Tell whether it has the same episodes, metrics and steps as `row`."""
        own = self.data, self.tasks, self.final.keys(), self.by_step.keys()
        return own == (row.data, row.tasks, row.episodes.keys(), row.by_step.keys())

    def blocks(self, metric: str, steps: int | None = None) -> np.ndarray:
        """Return the mean of each block of episodes, after `steps` if that was recorded."""
        return unpack(self.by_step.get(-1 if steps is None else steps, self.final[metric]))


class Retraining(Settings):
    """Holds the scores of a model's recipe, trained again on another seed."""

    hardware: str  # that trained it
    history: tuple[tuple[float, float], ...]  # shares of the run, and the validation score there
    rows: dict[str, RetrainedRow]  # by the benchmark's key


class Result(Versioned):
    """Holds a model's benchmark rows, all measured on the same weights, and any other seeds'."""

    shared = True

    format: int = 2  # format 1 lacks the retrainings
    model: str
    digest: str  # of the card and weights that were measured
    rows: tuple[Row, ...]
    retrainings: dict[int, Retraining] = Field({}, exclude_if=lambda seeds: not seeds)  # by seed

    def encoded(self) -> bytes:
        """Return the result as JSON without indentation."""
        return self.model_dump_json().encode() + b"\n"

    def merged(self, later: "Result") -> "Result":
        """Return these rows updated with those of `later`.

        A row is not replaced by a shorter run on the same data and episode spec. If `later`
        measured other weights, only its rows are kept.
        """
        if self.digest != later.digest:
            return later
        rows = {row.key: row for row in self.rows}
        for row in later.rows:
            old = rows.get(row.key, row)
            if old.tasks <= row.tasks or (old.data, old.shape) != (row.data, row.shape):
                rows[row.key] = row
        seeds = self.retrainings | later.retrainings
        return later.model_copy(update={"rows": tuple(rows.values()), "retrainings": seeds})


def save(result: Result, *, ship: bool = False) -> None:
    """Add rows to a model's result file, and drop any that were measured on other weights."""
    path = result_path(result.model, shipped=ship)
    with locked(home() / "results" / ".lock"):
        try:
            result = Result.read(path).merged(result)
        except NewerFormat:
            raise
        except FewsightError:
            pass  # missing or damaged, so there is nothing to keep
        write_atomically(path, result.encoded())


def current_result(card: Card, *, shipped: bool = False) -> Result:
    """Return the rows that were measured on this card's weights: all, or only the `shipped` ones.

    Where both have a row, the one with more tasks is used, and the user's wins a tie.
    """
    current = Result(model=card.name, digest=card.digest, rows=())
    for found in _stored(card, own=not shipped):
        if isinstance(found, Result) and found.digest == card.digest:
            current = current.merged(found)
    return current


def unreadable(cards: Iterable[Card]) -> list[str]:
    """Return a sentence that names each of these models' result files that is passed over."""
    found = (result for card in cards for result in _stored(card))
    return [f"{error} Its scores are left out." for error in found if isinstance(error, Exception)]


def files() -> Iterator[Path]:
    """Yield every file of scores or of times: the shipped ones, and the user's."""
    yield from (SHIPPED / "timings.json", *SHIPPED.glob("*/*/result.json"))
    yield from (home() / "results").rglob("*.json")


def _stored(card: Card, own: bool = True) -> Iterator[Result | FewsightError]:
    for shipped in (True, False) if own else (True,):
        if (path := result_path(card.name, shipped=shipped)).exists():
            try:
                yield Result.read(path)
            except FewsightError as error:
                yield error
