"""What every page shares: the page list, the logo, the style sheet and the way failures read."""

import gc
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import streamlit as st

from dashboard import access
from engine.errors import FewsightError

WEB = Path(__file__).parent / "components" / "web"

# A module of dashboard.views with a `show()`, whose name is also its address, and its title.
# No icons: Streamlit would fetch a page's icon from another host for the browser's tab.
PAGES = {
    "curves": "Curves",
    "classify": "Classify",
    "control": "Control",
    "your_data": "Your data",
    "leaderboard": "Leaderboard",
    "studies": "Studies",
    "train": "Train",
}
HOME = "curves"
# The browser can fetch and parse the first chart's code while the server is importing PyTorch.
CHART_EARLY = (
    '<script class="fs-early">for (const name of ["chart", "bridge", "curves"])'
    " import(new URL(`assets/${name}.js`, document.baseURI))</script>"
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
        import_module(f"dashboard.views.{HOME}")
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(usual)


def view(module: str) -> ModuleType:
    """A page's module, imported when it is first wanted."""
    return imported(f"dashboard.views.{module}")


def imported(module: str) -> ModuleType:
    # Two threads that import PyTorch at once can each see it half initialised.
    preload().exception()
    return import_module(module)


def page(module: str) -> st.Page:
    """A page by its module's name, for `st.switch_page` and `st.page_link`."""
    return st.Page(
        lambda: view(module).show(), title=PAGES[module], url_path=module, default=module == HOME
    )


def main() -> None:
    """Draw the frame and the page that the address names."""
    if st.get_option("server.baseUrlPath"):
        raise FewsightError(
            "The charts cannot load with server.baseUrlPath set. Unset it, and let the proxy take "
            "the prefix off each path, as docs/serving.md shows."
        )
    current = st.navigation([page(module) for module in PAGES], position="top")
    st.set_page_config(
        f"{current.title} · Fewsight", WEB / "icon.svg", layout="wide", initial_sidebar_state=272
    )
    st.logo(WEB / "logo.svg", size="large")
    st.html(WEB / "shell.css")
    st.html(CHART_EARLY, unsafe_allow_javascript=True)
    tools = imported("dashboard.presenting.tools")
    tools.before_page()
    try:
        current.run()
    except Exception:
        tools.after_page()  # or a page that fails could not be left in presenter mode
        raise
    tools.after_page()


def explain(error: Exception) -> bool:
    """Show a failure as a sentence. The traceback goes to the server's log only."""
    if isinstance(error, FewsightError):
        access.fail(error)
    else:
        st.error(
            f"This page stopped on an unexpected {type(error).__name__}. Reload it to carry on; "
            "the terminal that runs Fewsight has the details.",
            icon=":material/error:",
        )
    return True
