"""Widgets for any settings class, read from its pydantic fields.

They do not clamp what is typed: the class refuses a bad value, and says why.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from dashboard.ui.text import plain
from dashboard.ui.widgets import bound
from dashboard.views.train.actions import State
from engine.settings import Settings

BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def entered(state: State, name: str, usual: Any, choices: Collection[Any] = ()) -> dict[str, Any]:
    """Return arguments that keep a widget's value in the scene. It starts at `usual`."""
    value = state.scene.entry(name, usual)
    return bound(
        f"train-{name}",
        usual if choices and value not in choices else value,
        lambda new: state.show(state.scene.with_entry(name, new, usual)),
    )


def values(
    state: State, settings: Settings, key: str, names: Collection[str] | None = None
) -> dict[str, Any]:
    """Show the fields `names`, or all, starting at `settings`. Return what the viewer entered."""
    found = {}
    for name, field in type(settings).model_fields.items():
        if names is None or name in names:
            value = getattr(settings, name)
            if isinstance(value, Settings):
                found[name] = values(state, value, f"{key}-{name}")
            else:
                found[name] = _widget(name, field, value, partial(entered, state, f"{key}-{name}"))
    return found


def _widget(name: str, field: FieldInfo, value: Any, kept: Callable[..., dict[str, Any]]) -> Any:
    label, help = name.replace("_", " ").capitalize(), _help(field)
    if get_origin(field.annotation) is Literal:
        choices = get_args(field.annotation)
        if len(choices) == 1:
            return value
        return st.selectbox(label, choices, help=help, **kept(value, choices))
    if isinstance(value, bool):
        return st.toggle(label, help=help, **kept(value))
    if isinstance(value, int) and type(None) not in get_args(field.annotation):
        return st.number_input(label, step=_step(value), help=help, **kept(value))
    if field.annotation is float:
        step = _step(float(value))
        return st.number_input(label, step=step, format="%g", help=help, **kept(float(value)))
    if isinstance(value, tuple):
        text = st.text_input(label, max_chars=100, help=help, **kept(", ".join(map(str, value))))
        return text.replace(",", " ").split()
    if set(get_args(field.annotation)) in ({int, type(None)}, {float, type(None)}):
        widget = kept("" if value is None else f"{value:g}")
        text = st.text_input(label, max_chars=20, placeholder="none", help=help, **widget)
        return text.strip() or None
    # Free text could name a file on the server, so it keeps the shipped recipe's value.
    return value


def _step(value: float) -> Any:
    """Return a step of the value's own order of magnitude."""
    if isinstance(value, int):
        return 10 ** max(len(str(abs(value))) - 2, 0)
    return float(f"1e{f'{value or 0.01:e}'.partition('e')[2]}")


def _help(field: FieldInfo) -> str | None:
    limits = [
        f"{words} {getattr(rule, name):,}"
        for rule in field.metadata
        for name, words in BOUNDS.items()
        if hasattr(rule, name)
    ]
    sentences = [field.description, " and ".join(limits).capitalize()]
    return plain(" ".join(f"{sentence}." for sentence in sentences if sentence)) or None
