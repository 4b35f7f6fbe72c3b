"""Mounting a JavaScript module, and receiving its messages.

The module's default export is a class with `constructor(root, channel)`, `update(data)` and
optionally `destroy()`. It calls `channel.send(message)`. All components' messages travel in one
outbox, which belongs to the frame and not to a page, and stay there until they are acknowledged.
So none is lost when the viewer leaves the page, or when the server restarts.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

import streamlit as st

from dashboard.assets import asset, relative
from dashboard.ui import address
from dashboard.ui.text import notify
from engine.errors import FewsightError

Message = dict[str, Any]

CARRIER = "session"  # the component whose value is the outbox
# Streamlit sends inline code again with every update, so it only fetches the real thing.
_LOADER = """
const bridge = import(new URL("assets/ui/web/bridge.js", document.baseURI));
export default (component) => {
  bridge.then(({ render }) => render(component));
  return () => bridge.then(({ remove }) => remove(component));
};
"""


@dataclass
class _Mail:
    session: str = field(default_factory=lambda: token_hex(8))
    handlers: dict[str, Callable[[Message], object]] = field(default_factory=dict)
    received: dict[str, int] = field(default_factory=dict)  # the last message's id, by component


def deliver(*, overtaken_only: bool = False) -> None:
    """Hand each new message to its component's handler. Call it before any page is drawn.

    Streamlit calls widgets' callbacks earlier still. So they first deliver the messages that were
    sent before the viewer turned to a widget, and have been `overtaken` by it.
    """
    mail, outbox = _mail(), st.session_state.get(CARRIER, {}).get("outbox") or {}
    # After a restart, the browser hands over its last outbox again, which has been obeyed.
    if outbox.get("session") != mail.session:
        return
    for envelope in outbox["envelopes"]:
        due = envelope.get("overtaken") or not overtaken_only
        if due and envelope["id"] > mail.received.get(CARRIER, 0):
            mail.received[CARRIER] = mail.received[envelope["to"]] = envelope["id"]
            try:
                mail.handlers.get(envelope["to"], lambda message: None)(envelope["message"])
            except FewsightError as error:
                notify(error)


def mount(
    module: str,
    data: dict[str, Any],
    *,
    key: str,
    on_message: Callable[[Message], object] | None = None,
) -> None:
    """Show `module`.js, styled by `module`.css, and hand `data` to its `update`."""
    mail = _mail()
    if on_message:
        mail.handlers[key] = on_message
    # Plotly keeps its styles in the document's head, which a shadow root would shut out.
    component = st.components.v2.component("fewsight", js=_LOADER, isolate_styles=False)
    envelope = {"module": module, "path": relative(asset(f"{module}.js")), "key": key}
    sender = {"session": mail.session, "visit": address.visit()}
    component(
        key=key,
        data=envelope | sender | {"received": mail.received.get(key, 0), "data": data},
        on_outbox_change=lambda: None,
    )


def _mail() -> _Mail:
    return st.session_state.setdefault("mail", _Mail())
