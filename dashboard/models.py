"""Loaded models, shared by every page and viewer."""

import streamlit as st
import torch

import engine
from engine import store
from engine.errors import FewsightError

# Each viewer has a thread already, and these networks are too small to gain from more.
torch.set_num_threads(1)


@st.cache_resource(ttl=5, show_spinner=False)
def cards() -> dict[str, "store.Card"]:
    """Every model's card by name. A model that finishes training appears within seconds."""
    return store.cards()


def load(name: str) -> "engine.Model":
    """A model by name. Never a path: names arrive in links that anyone can write."""
    if name not in cards():
        raise FewsightError(f"There is no model called {name!r} on this machine.")
    return _load(name, cards()[name].model_dump_json())


@st.cache_resource(max_entries=64, show_spinner=False)
def _load(name: str, card: str) -> "engine.Model":
    """The card is part of the cache's key, so a model that is trained again is loaded again."""
    return engine.load(name)
