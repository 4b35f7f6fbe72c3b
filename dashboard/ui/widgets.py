"""Making a Streamlit widget show a value that is kept elsewhere."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.ui.text import notify
from engine.errors import FewsightError


def bound(name: str, value: Any, apply: Callable[[Any], object]) -> dict[str, Any]:
    """Return arguments that make a widget show `value`, and hand the viewer's choice to `apply`.

    When something else has changed the value, the widget gets a new key. Otherwise its old value,
    still on its way from the browser, would be taken for a new choice.
    """
    name = re.sub(r"[^\w-]", "-", name)
    generations = st.session_state.setdefault("generations", {})
    if st.session_state.get(f"{name}-{generations.setdefault(name, 0)}", value) != value:
        generations[name] += 1
    key = f"{name}-{generations[name]}"
    if key not in st.session_state:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: attempt(apply, st.session_state[key])}


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """Do what the viewer asked for, or else tell them why not."""
    try:
        action(*arguments)
    except FewsightError as error:
        notify(error)
