"""The visitor whose page is being drawn: their workspace, and their place in the app."""

from typing import Any

import streamlit as st

from dashboard import access
from dashboard.workspace import cookie, store
from dashboard.workspace.store import Workspace
from engine.versioned import Versioned

PLACE = "place.json"


class Place(Versioned):
    """Holds what belongs to no scene: presenter mode, the tour, and each page's open view."""

    presenting: bool = False
    stop: int | None = None  # of the tour, counting from zero
    toured: bool = False
    views: dict[str, str] = {}  # noqa: RUF012


def workspace() -> Workspace:
    """Return this browser's workspace. A browser that keeps no cookie gets one for this visit."""
    if "workspace" not in st.session_state:
        secret = cookie.secret_in(st.context.cookies)
        limited = access.shared() or not secret
        st.session_state["workspace"] = Workspace.of(secret or cookie.new_secret(), limited=limited)
    return st.session_state["workspace"]


def session() -> dict[str, Any]:
    """Return where this tab holds the visitor's work. Forgetting it in any tab empties this."""
    epoch, held = st.session_state.get("work", (None, {}))
    if epoch != workspace().epoch:
        st.session_state["work"] = workspace().epoch, (held := {})
    return held


def place() -> Place:
    """Return this tab's place, which starts as the browser's latest."""
    if "place" not in session():
        session()["place"] = workspace().load(PLACE, Place) or Place()
    return session()["place"]


def move(*, keep: bool = True, **changes: Any) -> None:
    """Change this tab's place and, with `keep`, have the next visit start from there."""
    session()["place"] = place().changed(**changes)
    if keep:
        workspace().update(PLACE, Place, lambda kept: kept.changed(**changes))


def terms() -> str:
    """Say what the server keeps for this visitor, and for how long."""
    if not cookie.secret_in(st.context.cookies):
        return (
            "This browser keeps no cookie for this page, so a reload loses your pins and uploads. "
            f"The server deletes them after {store.EXPIRY_DAYS} days."
        )
    kept = "The server keeps your scenes, pins, uploads and results for this browser alone"
    if not workspace().limited:
        return f"{kept}, until you delete them."
    return (
        f"{kept}: up to {store.QUOTA_BYTES // 10**6} MB, for {store.EXPIRY_DAYS} days after your "
        "last visit."
    )
