"""What tables and images share on this page."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

from dashboard import access
from dashboard.live.state import SceneState
from dashboard.ui import jobs
from dashboard.ui.text import fail, plain
from dashboard.workspace import results
from dashboard.workspace.results import Result
from dashboard.workspace.store import jobs_in
from engine.training.jobs import Job


def allowed() -> bool:
    """Tell whether this visitor may use the server's processor, and if not, show why."""
    if reason := access.refusal():
        st.info(plain(reason), icon=":material/lock:")
    return not reason


def show_notes(notes: Iterable[str]) -> None:
    """Show what the visitor should know about how their data was read."""
    for note in notes:
        st.warning(plain(note), icon=":material/info:")


def keep_upload(state: SceneState[Any], content: bytes) -> str:
    """Keep a file and return its id, after deleting those that no Undo could bring back."""
    access.require()
    kind, workspace = state.kind.NAME, state.workspace
    mentioned = json.dumps([entry.private for entry in state.within_reach()])
    held = (path.name for path in workspace.folder.glob(f"{kind}/*"))
    workspace.prune(kind, [id for id in held if id in mentioned])
    return results.add_upload(workspace, content, kind)


def uploader(name: str, take: Callable[[Any], None], label: str, *kinds: str, **more: Any) -> None:
    """Show a file uploader that hands its files to `take`, and is then empty again."""
    rounds = st.session_state.setdefault("uploads", {})
    key = f"upload-{name}-{rounds.get(name, 0)}"

    def taken() -> None:
        rounds[name] = rounds.get(name, 0) + 1
        if files := st.session_state[key]:
            jobs.permitted(take, files)()

    st.file_uploader(label, kinds, key=key, on_change=taken, **more)


def follow(result: Result, more: Callable[[Job], None] = lambda job: None) -> None:
    """Show the progress of the visitor's comparisons, and `more` of the one that makes `result`."""

    def draw(found: Sequence[Job]) -> None:
        for job in found:
            own = job.request.arguments["out"] == str(result.path)
            jobs.progress_bar(job, "This comparison" if own else "An earlier comparison")
            if own:
                more(job)

    jobs.follow(lambda: [job for job in jobs_in(result.workspace.folder) if job.active], draw)


def show_failure(job: Job | None, reworded: Callable[[str], str] = str) -> None:
    """Show why the last attempt at a comparison failed, if it did."""
    if job and job.status.state == "failed":
        fail(reworded(job.status.reason))
