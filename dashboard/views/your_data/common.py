"""What tables and images share on this page."""

from collections.abc import Callable, Iterable

import streamlit as st

from dashboard import access
from dashboard.private import Work
from dashboard.text import plain

PRIVACY = (
    "What you upload is held by this server for this browser tab alone. No other visitor can see "
    "it, and reloading the page forgets it."
)
REFRESH_SECONDS = 1.0


def allowed() -> bool:
    """Whether this visitor may use the server's processor. If not, say why."""
    if reason := access.refusal():
        st.info(plain(reason), icon=":material/lock:")
    return not reason


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        st.warning(plain(note), icon=":material/info:")


def show_problem(problem: str) -> None:
    st.error(plain(problem), icon=":material/error:")


@st.fragment(run_every=REFRESH_SECONDS)
def follow(work: Work, stop: Callable[[], None], more: Callable[[], None] = lambda: None) -> None:
    """Show progress, and the whole page again once the work has ended."""
    if not work.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(work.share, 1.0), plain(work.doing))
        if st.button("Stop", icon=":material/stop:"):
            stop()
            st.rerun()
    more()
