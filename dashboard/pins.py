"""The scenes and charts that a viewer has pinned for their report. They last for the session."""

from collections.abc import Callable
from dataclasses import replace
from secrets import token_hex

import streamlit as st

from dashboard.figures.section import Section

MOST = 30

Offer = Section | Callable[[], Section]  # one that is costly to make is made when it is pinned


def pinned() -> dict[str, Section]:
    """In the order of pinning, each under a key of its own."""
    return st.session_state.setdefault("pins", {})


def pin(*offers: Offer) -> None:
    sections = [offer() if callable(offer) else offer for offer in offers]
    # Whatever their captions, which the viewer may have rewritten.
    known = [replace(section, caption="") for section in pinned().values()]
    fresh = [section for section in sections if replace(section, caption="") not in known]
    if len(known) + len(fresh) > MOST:
        st.toast(f"A report holds {MOST} pins. Remove one under **Report** first.")
    else:
        pinned().update({token_hex(4): section for section in fresh})
        st.toast("Pinned. Download it under **Report**." if fresh else "That is already pinned.")


def remove(key: str) -> None:
    pinned().pop(key, None)


def offer(*offers: Offer) -> None:
    """Say what the header's Pin button takes from this page."""
    st.session_state["pins-offered"] = offers


def offered() -> tuple[Offer, ...]:
    return st.session_state.get("pins-offered", ())
