"""The page's address: following it when the viewer arrives, and sending them to another.

The address is read only on arrival. At other times it may lag behind the scene, because the
browser sends it along with every change, also before it has heard the answer to the last one.
"""

from collections.abc import Mapping
from urllib.parse import urlencode

import streamlit as st

Link = dict[str, str]

# The page that shows each kind of task family.
PAGE_OF_KIND = {"curve": "curves", "plane": "classify", "image": "classify", "control": "control"}
RETURNED = "returned"  # app/web/history.js adds this after Back or Forward, with a new value
_TRACKERS = ("utm_", "fbclid", "gclid")  # mail and social sites add these to a shared link


def go(page: str, link: Mapping[str, str] | None = None) -> None:
    """Send the viewer to a link on any page. Call it from a widget's callback."""
    st.session_state["going"] = page, dict(link or {})


def destination() -> str | None:
    """Return the page that `go` has sent the viewer to, until they are there."""
    return st.session_state.get("going", (None,))[0]


def enter(page: str) -> None:
    """Note which page is being drawn, and whether the viewer has just arrived at a link."""
    session, mark = st.session_state, st.query_params.pop(RETURNED, None)
    returned = mark not in (None, session.get(RETURNED))
    if destination():
        session["arriving"] = session.pop("going")[1]
    elif returned or "page" not in session:
        link = st.query_params.to_dict().items()
        session["arriving"] = {name: text for name, text in link if not name.startswith(_TRACKERS)}
    elif session["page"] != page:
        session["arriving"] = {}  # by the list of pages, so to the scene that they left there
    session["visit"] = visit() + (session.get("page") != page)
    session["page"], session[RETURNED] = page, mark or session.get(RETURNED)


def page() -> str:
    """Return the name of the page that is being drawn."""
    return st.session_state["page"]


def visit() -> int:
    """Return a number that rises each time that the viewer comes to another page."""
    return st.session_state.get("visit", 0)


def take_flag(name: str) -> bool:
    """Tell whether the link that the viewer arrived by has this parameter, and take it out."""
    return st.session_state.get("arriving", {}).pop(name, None) is not None


def take_link() -> Link:
    """Return the link that the viewer arrived by, once."""
    return st.session_state.pop("arriving", {})


def publish(link: Link, *, whole: bool) -> None:
    """Put a link in the address, and note whether it holds the `whole` scene."""
    st.session_state["whole"] = whole
    if st.query_params.to_dict() != link:
        st.query_params.from_dict(link)


def current() -> Link:
    """Return the link that is in the address."""
    return st.query_params.to_dict()


def restoring() -> Link | None:
    """Return the link that is in the address, if it is enough to restore the scene."""
    return current() if st.session_state.get("whole", True) else None


def for_browser(path: str) -> dict[str, object]:
    """Return what app/web/history.js needs to write the address."""
    query = urlencode(current(), safe=":,@")
    return {"address": f"./{path}{'?' * bool(query)}{query}", RETURNED: st.session_state[RETURNED]}
