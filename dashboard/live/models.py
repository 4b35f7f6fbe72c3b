"""Cards and loaded models, shared by every page and viewer."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from engine.device import asked_for
from engine.display.series import Series
from engine.errors import FewsightError
from engine.files import stamps
from engine.models import store
from engine.models.card import CARD, Card
from engine.models.model import Model
from engine.recipes.schema import Track
from engine.recipes.versions import PRETRAINED

FRESH_SECONDS = 5
SHOWN_AT_FIRST = 3

# Each viewer has a thread already, and these networks are too small to gain from more.
torch.set_num_threads(1)
threadpool_limits(1, "blas")  # NumPy's spare threads would spin for long after each small product


@dataclass(frozen=True, eq=False, repr=False)
class _Stored(Model):
    """Is a model that can be a cache's key, and that travels to a worker as its name."""

    address: str = ""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.address, self.card.digest)


class Models(dict[Series, Model]):
    """Holds a scene's models, and can be a cache's key. It is not changed once it is made."""

    problems: tuple[str, ...] = ()  # why some of the scene's learners are missing

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(map(id, self.values())))


def cards() -> dict[str, Card]:
    """Return every model's card by name. A model that finishes training appears within seconds."""
    return _cards(time.monotonic() // FRESH_SECONDS)


def learners(family: str, track: Track | None = None) -> list[str]:
    """List a family's models as `learner[@variant]`, or only those that are on `track`."""
    return [
        name.removeprefix(f"{family}/")
        for name, card in cards().items()
        if name.startswith(f"{family}/") and (track is None or card.recipe.track == track)
    ]


def on_track(family: str, wanted: Iterable[str], track: Track | None) -> list[str]:
    """List the shipped model of each of the `wanted` learners that has one on the track."""
    offered = learners(family, track)
    return [name for each in wanted for name in (each, each + PRETRAINED) if name in offered]


def usual(family: str, wanted: Iterable[str], track: Track | None = None) -> list[str]:
    """List the models that a family opens with: the `wanted` ones, or else its first few."""
    return on_track(family, wanted, track) or learners(family, track)[:SHOWN_AT_FIRST]


def lacking_plugin(name: str) -> str:
    """Say which plug-in a model needs, or one of a family's models, or else return ""."""
    found = store.lacking_plugins()
    sentences = (found[model] for model in found if name in (model, model.partition("/")[0]))
    return min(sentences, key=len, default="")  # a longer one also names its learner's plug-in


def refresh() -> None:
    """Notice at once that a model has come or gone."""
    _cards.cache_clear()
    _read_cards.cache_clear()


def load(name: str) -> Model:
    """Load a model by its name, and never by a path: names arrive in links."""
    if not store.NAME.fullmatch(name):
        raise FewsightError(f"{name[:80]!r} is not a model's name.")
    if name not in cards():
        raise FewsightError(lacking_plugin(name) or f"This server has no model called {name!r}.")
    return _load(name, cards()[name].digest)


def load_all(names: Iterable[str]) -> Models:
    """Load several models. One that is missing or damaged does not take the others with it."""
    found = Models()
    for name in names:
        try:
            model = load(name)
            found[Series.of(name)] = model
        except FewsightError as error:
            found.problems += (str(error),)
    return found


@lru_cache(maxsize=1)
def _cards(period: float) -> dict[str, Card]:
    return _read_cards(stamps(folder / CARD for folder in store.folders()))


@lru_cache(maxsize=1)
def _read_cards(written: object) -> dict[str, Card]:
    return store.cards()


@lru_cache(maxsize=64)
def _load(name: str, digest: str) -> Model:
    """Load a model once for each digest, so that one that is trained again is loaded again."""
    # Requests overlap, and two threads that use MPS at once can abort the server.
    device = "cpu" if (asked_for() or "").startswith("mps") else None
    return replace(_Stored.load(name, device=device), address=name)
