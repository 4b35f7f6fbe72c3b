"""A choice that is mirrored in the address, and kept while the viewer is on another page."""

from collections.abc import Sequence
from typing import Any

import streamlit as st


def follow(page: str, name: str, options: Sequence[Any], first: Any = None) -> dict[str, Any]:
    """Arguments for a widget over `options`.

    It shows the address's choice, or else the last one, or else `first`, or else the first option.
    Streamlit's own binding would put labels in the address, and these options come and go.
    """
    key, by_text = f"{page}-{name}", {str(option): option for option in options}
    wanted = (st.query_params.get(name), st.session_state.get(f"{key}-last"), first, options[0])
    text = next(str(choice) for choice in wanted if str(choice) in by_text)
    st.session_state[key], st.session_state[f"{key}-last"] = by_text[text], text
    if st.query_params.get(name) != text:
        st.query_params[name] = text
    return {"key": key, "on_change": lambda: st.query_params.update({name: st.session_state[key]})}
