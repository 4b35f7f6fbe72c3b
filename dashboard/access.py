"""Who can reach the server, and whether a visitor may start, stop or delete things on it."""

import os
import re
from urllib.parse import urlsplit

import streamlit as st

from engine.complaints import for_viewers
from engine.errors import FewsightError
from engine.paths import SHIPPED, home

LOOPBACK = ("127.0.0.1", "localhost", "::1")
PROXY_HEADERS = (
    *("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"),
    *("X-Real-IP", "Via"),
)
FOLDERS = re.compile(r"(?<![\w.…/\\])(?:[A-Za-z]:)?(?:[/\\][^\s/\\]+)+(?=[/\\])")


def open_to_others() -> bool:
    """Tell whether other machines can reach the server, directly or through a known proxy."""
    return st.get_option("server.address") not in LOOPBACK or bool(
        st.get_option("server.allowedHosts")
    )


def shared() -> bool:
    """Tell whether this visitor may be someone other than the machine's owner."""
    return open_to_others() or _from_elsewhere()


def refusal() -> str | None:
    """Say why this visitor may only look, or return None if they may act."""
    if choice := os.environ.get("FEWSIGHT_JOBS"):
        return None if choice == "on" else "This server's operator has turned jobs off."
    if shared():
        return (
            "This server is open to other machines, so visitors can watch but cannot start, stop "
            "or delete anything. Its operator can allow that when starting it."
        )
    return None


def require() -> None:
    """Raise an error unless this visitor may act.

    Call it in every action: a disabled button is only a hint, which a client can ignore.
    """
    if reason := refusal():
        raise FewsightError(reason)


def discreet(problem: object) -> str:
    """Word a problem for this visitor. Those on other machines are told no folders."""
    return without_folders(problem) if shared() else for_viewers(problem)


def without_folders(problem: object) -> str:
    """Word a problem so that it names files, but not where the server keeps them."""
    message = for_viewers(problem)
    # These by name, since they may hold spaces; any other by its shape.
    for folder in (home().resolve(), home().absolute(), SHIPPED.parent):
        message = message.replace(str(folder), "…")
    return FOLDERS.sub("…", message)


def _from_elsewhere() -> bool:
    """Detect a proxy that the server, which listens on loopback, was not told of."""
    headers = st.context.headers
    # A proxy can rewrite the origin, but not the address that the page itself reports.
    addresses = filter(None, (headers.get("Origin"), st.context.url))
    foreign = any(urlsplit(address).hostname not in LOOPBACK for address in addresses)
    return foreign or any(name in headers for name in PROXY_HEADERS)
