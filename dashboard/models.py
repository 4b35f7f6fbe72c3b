"""Loaded models, shared by every page and viewer."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st
import torch
from threadpoolctl import threadpool_limits

from engine.errors import FewsightError
from engine.models import store
from engine.models.card import Card
from engine.models.model import Model
from engine.recipes.schema import Track
from engine.recipes.versions import PRETRAINED

FRESH_SECONDS = 5

# Each viewer has a thread already, and these networks are too small to gain from more.
torch.set_num_threads(1)
threadpool_limits(1, "blas")  # NumPy's spare threads would spin for long after each small product


@dataclass(frozen=True)
class _Stored(Model):
    """It travels to a worker as its name, and the worker loads it once."""

    address: str = ""

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (self.address, self.card.digest)


def cards() -> dict[str, Card]:
    """Every model's card by name. A model that finishes training appears within seconds."""
    return _cards(time.monotonic() // FRESH_SECONDS)


def names(family: str, track: Track | None = None) -> list[str]:
    """List a family's models or, given a `track`, those of them that are on it."""
    own = ((name, card) for name, card in cards().items() if name.startswith(f"{family}/"))
    return [name for name, card in own if track in (None, card.recipe.track)]


def on_track(family: str, learners: Iterable[str], track: Track | None) -> list[str]:
    """Name the shipped model of each of these learners that has one on the track."""
    offered = names(family, track)
    wanted = (
        f"{family}/{learner}{variant}" for learner in learners for variant in ("", PRETRAINED)
    )
    return [name for name in wanted if name in offered]


def refresh() -> None:
    """Notice at once that a model has come or gone."""
    _cards.clear()


@st.cache_resource(max_entries=1, show_spinner=False)
def _cards(period: float) -> dict[str, Card]:
    """Not by the cache's own `ttl`, which raises KeyError if an entry expires as it is read."""
    return store.cards()


def load(name: str) -> Model:
    """A model by name. Never a path: names arrive in links that anyone can write."""
    if not store.NAME.fullmatch(name):
        raise FewsightError(f"{name[:80]!r} is not a model's name.")
    card = cards().get(name)
    return _load(name, card.digest if card else "")


@st.cache_resource(max_entries=64, show_spinner=False)
def _load(name: str, digest: str) -> Model:
    """The digest is part of the cache's key, so a model that is trained again is loaded again."""
    return replace(_Stored.load(name), address=name)


def _loaded(name: str, digest: str) -> Model:
    """Pickle cannot name a cached function."""
    return _load(name, digest)
