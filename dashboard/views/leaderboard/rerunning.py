"""Scoring a row again, or a new model for the first time, as a job with progress."""

import streamlit as st

from dashboard import access
from dashboard.figures.leaderboard.board import Board
from dashboard.figures.series import Series
from dashboard.text import plain
from engine.evaluation.benchmarks import Benchmark
from engine.leaderboard import rerun
from engine.training import jobs

POLL_SECONDS = 0.7


def button(label: str, model: str, benchmark: Benchmark) -> None:
    refusal = access.refusal()
    help = refusal or f"Score it on {benchmark.tasks:,} episodes, on this machine."
    if st.button(label, icon=":material/refresh:", disabled=bool(refusal), help=help):
        access.require()
        st.session_state["leaderboard-job"] = rerun.start(model, benchmark.key)
        st.toast("Scoring has started. Its progress shows below.", icon=":material/refresh:")


def offer_unscored(board: Board) -> None:
    """Models without a row here, such as those that the viewer has trained; then the jobs."""
    scored = {entry.card.name for entry in board.results.entries.get(board.benchmark.key, [])}
    able = [card.name for card in board.results.cards if card.recipe.takes(board.benchmark.ways)]
    if waiting := [name for name in able if name not in scored]:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox(
                "Not scored here yet",
                waiting,
                format_func=lambda n: Series.of(n).title,
                key=f"leaderboard-unscored-{board.benchmark.key}",
                width=230,
            )
            button("Score it", name, board.benchmark)
    listed = rerun.listed()
    if active := [job.id for job in listed if job.active]:
        st.fragment(_progress, run_every=POLL_SECONDS)(active)
    for job in listed:
        if job.id == st.session_state.get("leaderboard-job") and not job.active:
            _ended(job)


def _progress(known: list[str]) -> None:
    active = [job for job in rerun.listed() if job.active]
    if [job.id for job in active] != known:
        st.rerun()
    for job in active:
        status = job.status
        text = f"{status.done:,} of {status.total:,} episodes" if status.total else "waiting"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(status.done / (status.total or 1), f"{_subject(job)}: {text}")
            locked = job.stopping or access.refusal() is not None
            if st.button("Stop", key=f"leaderboard-stop-{job.id}", disabled=locked):
                access.require()
                jobs.stop(job.id)


def _ended(job: jobs.Job) -> None:
    del st.session_state["leaderboard-job"]
    if job.status.state == "finished":
        st.success(f"{_subject(job)}: scored on this machine.", icon=":material/check:")
    elif job.status.state == "failed":
        st.error(
            f"{_subject(job)}: {plain(access.discreet(job.status.reason))}", icon=":material/error:"
        )


def _subject(job: jobs.Job) -> str:
    return plain("{model} on {key}".format(**job.request.arguments))
