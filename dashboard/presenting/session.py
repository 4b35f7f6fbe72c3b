"""Carries a viewer's place across a restart of the server, by way of their browser.

A scene comes back from the address, the widgets and each chart's `resume()`. This adds what
belongs to no page.
"""

import streamlit as st

from dashboard.components.bridge import mount, receive
from dashboard.presenting import tour
from dashboard.stops import stops
from engine.settings import Settings

KEY = "session"


class _Place(Settings):
    presenting: bool
    stop: int | None  # of the tour


def restore() -> None:
    """Before the page is drawn."""
    if resumed := (receive(KEY) or {}).get("resume"):
        place = _Place.checked(resumed)
        st.session_state["presenting"] = place.presenting
        if place.stop is not None and place.stop in range(len(stops())):
            tour.enter(place.stop)


def keep() -> None:
    """After the page is drawn."""
    place = _Place(presenting=st.session_state.get("presenting", False), stop=tour.place())
    mount("session", place.model_dump(), key=KEY)
