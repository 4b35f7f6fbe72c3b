"""What Fewsight takes from the inside of Streamlit."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

UPLOAD_ROUTE = "/_stcore/upload_file/"  # then the session's id, and the file's
INDEX_TITLE = "<title>Streamlit</title>"


def index_page(head: str) -> str:
    """Return Streamlit's HTML page, with `head` in place of its title, ahead of its scripts."""
    page = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    return page.replace(INDEX_TITLE, head)


def read_settings_beside(script: Path) -> None:
    """Make Streamlit read the .streamlit folder beside `script`, as `streamlit run` does."""
    config._main_script_path = str(script)


def release_uploads(uploads: Iterable[Any]) -> None:
    """Drop Streamlit's copies of files, which it would hold in memory while the tab is open."""
    context: Any = get_script_run_ctx()
    for upload in uploads:
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)


def tab_has_gone() -> bool:
    """Tell whether this thread is running a page for a tab that is no longer connected."""
    context = get_script_run_ctx(suppress_warning=True)
    if context is None or not runtime.exists():
        return False
    return not runtime.get_instance().is_active_session(context.session_id)
