"""Whether a visitor may use the server's processor and disk: start, stop or delete things."""

import os
from urllib.parse import urlsplit

import streamlit as st

from dashboard.hosts import LOOPBACK, open_to_others
from dashboard.text import plain, without_folders
from engine.errors import FewsightError

PROXY_HEADERS = (
    *("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"),
    *("X-Real-IP", "Via"),
)


def shared() -> bool:
    """Whether this visitor may be someone other than the machine's owner."""
    return open_to_others() or _from_elsewhere()


def refusal() -> str | None:
    """Why this visitor may only look, or None if they may act."""
    if choice := os.environ.get("FEWSIGHT_JOBS"):
        return None if choice == "on" else "This server's operator has turned jobs off."
    if shared():
        return (
            "This server is open to other machines, so visitors can watch but cannot start, stop "
            "or delete anything. Its operator can change that with --allow-jobs."
        )
    return None


def require() -> None:
    """Call this in every action. A disabled button is only a hint, which a client can ignore."""
    if reason := refusal():
        raise FewsightError(reason)


def warn(problem: object) -> None:
    """Show a problem that the page can carry on past."""
    st.warning(plain(discreet(str(problem))), icon=":material/warning:")


def fail(problem: object) -> None:
    """Show why something that the visitor asked for was not done."""
    st.error(plain(discreet(str(problem))), icon=":material/error:")


def discreet(problem: str) -> str:
    """A problem as this visitor may read it: those on other machines get no server's folders."""
    return without_folders(problem) if shared() else problem


def _from_elsewhere() -> bool:
    """A server on loopback may still stand behind a proxy that it was not told of."""
    headers = st.context.headers
    # A proxy can rewrite the origin, but not the address that the page itself reports.
    addresses = filter(None, (headers.get("Origin"), st.context.url))
    foreign = any(urlsplit(address).hostname not in LOOPBACK for address in addresses)
    return foreign or any(name in headers for name in PROXY_HEADERS)
