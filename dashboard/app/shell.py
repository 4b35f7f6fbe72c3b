"""The frame that every page is drawn in: the page list, the header, and the way failures read."""

import gc
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module
from types import ModuleType

import streamlit as st

from dashboard.assets import asset
from dashboard.internals.streamlit import tab_has_gone
from dashboard.ui import address, bridge
from dashboard.ui.text import fail
from engine.errors import FewsightError
from engine.plugins.loading import explained

# A package of dashboard.views whose module `page` has a `show()`, and its title. Its name is also
# its address. No icons: Streamlit would fetch a page's icon from another host for the tab.
PAGES = {
    "curves": "Curves",
    "classify": "Classify",
    "control": "Control",
    "learn": "Learn",
    "your_data": "Your data",
    "leaderboard": "Leaderboard",
    "studies": "Studies",
    "train": "Train",
}
HOME = "curves"
# The browser can fetch and parse the first chart's code while the server is importing PyTorch.
CHART_EARLY = (
    '<script class="fs-early">for (const name of ["ui/web/chart", "ui/web/bridge", '
    '"views/curves/web/curves"]) import(new URL(`assets/${name}.js`, document.baseURI))</script>'
)


@cache
def preload() -> Future:
    """Import PyTorch and the first page while the browser is still fetching Streamlit."""
    return ThreadPoolExecutor(1).submit(_import_home)


def _import_home() -> None:
    # These imports make many lasting objects, which the collector would scan again and again.
    gc.disable()
    # Serving one file takes dozens of turns at the interpreter, each after a wait of this length.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(usual / 10)
    try:
        import_module(f"dashboard.views.{HOME}.page")
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(usual)


def imported(module: str) -> ModuleType:
    """Import one of the dashboard's modules when it is first wanted."""
    # Two threads that import PyTorch at once can each see it half initialised.
    preload().exception()
    return import_module(f"dashboard.{module}")


def main() -> None:
    """Draw the frame and the page that the address names."""
    if st.get_option("server.baseUrlPath"):
        raise FewsightError(
            "The charts cannot load with server.baseUrlPath set. Unset it, and let the proxy take "
            "the prefix off each path, as docs/serving.md shows."
        )
    pages = {name: _page(name) for name in PAGES}
    current = st.navigation(list(pages.values()), position="top")
    st.set_page_config(
        f"{current.title} · Fewsight", asset("icon.svg"), layout="wide", initial_sidebar_state=272
    )
    st.logo(asset("logo.svg"), size="large")
    st.html(asset("shell.css"))
    st.html(CHART_EARLY, unsafe_allow_javascript=True)
    if destination := frame(current.url_path or HOME, current.run):
        st.switch_page(pages[destination])


def frame(name: str, draw: Callable[[], object]) -> str | None:
    """Draw a page between the header's tools, or else return the page that the viewer is off to."""
    tools = imported("presenting.tools")
    imported("live.workers").before_costly.set(_stop_if_abandoned)
    bridge.deliver()
    if address.destination() in (None, name):
        address.enter(name)
        tools.obey_flags()
    if destination := address.destination():
        if destination != name and destination in PAGES:
            return destination
        address.enter(name)
    above = tools.before_page()
    try:
        draw()
    except Exception:
        _finish(tools, above, name)  # or a page that fails could not be left in presenter mode
        raise
    _finish(tools, above, name)
    return None


def explain(error: Exception) -> bool:
    """Show a failure as a sentence. The traceback goes to the server's log only."""
    if readable := explained(error):
        fail(readable)
    else:
        st.error(
            f"This page stopped on an unexpected {type(error).__name__}. Reload it to carry on; "
            "the terminal that runs Fewsight has the details.",
            icon=":material/error:",
        )
    return True


def _stop_if_abandoned() -> None:
    if tab_has_gone():
        st.stop()


def _page(name: str) -> st.Page:
    def show() -> None:
        imported(f"views.{name}.page").show()

    return st.Page(show, title=PAGES[name], url_path=name, default=name == HOME)


def _finish(tools: ModuleType, above: object, name: str) -> None:
    with st.container(key="tools", horizontal=True, gap="small", wrap=False, width="content"):
        tools.after_page(above)
        tour = imported("presenting.tour")
        data = address.for_browser("" if name == HOME else name) | {"touring": tour.has_keys()}
        bridge.mount(
            "session", data, key=bridge.CARRIER, on_message=lambda m: tour.onward(m["stops"])
        )
    imported("live.page").keep_all()
