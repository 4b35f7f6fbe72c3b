"""What the server keeps of a visitor's work, and the button that has it all forgotten."""

import streamlit as st

from dashboard.ui import address
from dashboard.ui.widgets import attempt
from dashboard.workspace import results, visitor


def show_terms(key: str) -> None:
    """State the terms, above a button that asks once more, since this cannot be undone."""
    st.caption(visitor.terms())
    with st.popover("Forget my work", type="tertiary", icon=":material/delete:"):
        st.markdown("This deletes your scenes, pins, uploads and results, and cannot be undone.")
        st.button("Forget it all", f"{key}-forget", on_click=attempt, args=(_forget,))


def _forget() -> None:
    visitor.workspace().forget()
    results.cached.cache_clear()
    st.session_state.pop("report-open", None)
    address.go(address.page())
    st.toast("Your work has been forgotten.")
