"""Making a Streamlit widget show a value that is kept elsewhere."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from dashboard.ui.bridge import deliver
from dashboard.ui.text import notify
from engine.errors import FewsightError


@dataclass
class _Binding:
    generation: int = 0
    value: Any = None


def bound(name: str, value: Any, apply: Callable[[Any], object]) -> dict[str, Any]:
    """Return arguments that make a widget show `value`, and hand the viewer's choice to `apply`.

    When something else has changed the value, the widget gets a new key. Otherwise its old value,
    still on its way from the browser, would be taken for a new choice.
    """
    name = re.sub(r"[^\w-]", "-", name)
    binding = st.session_state.setdefault("bindings", {}).setdefault(name, _Binding())
    if st.session_state.get(f"{name}-{binding.generation}", value) != value:
        binding.generation += 1
    binding.value, key = value, f"{name}-{(generation := binding.generation)}"
    if key not in st.session_state:
        st.session_state[key] = value

    def changed() -> None:
        # Streamlit also calls this when the browser still reports a widget that has gone.
        if generation == binding.generation and st.session_state[key] != binding.value:
            binding.value = st.session_state[key]
            attempt(apply, binding.value)

    return {"key": key, "on_change": changed}


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """Do what the viewer asked for, after all that they asked for before, or else say why not."""
    deliver(overtaken_only=True)
    try:
        action(*arguments)
    except FewsightError as error:
        notify(error)
