"""The sidebar: which benchmark, ranked by what, after how many steps."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import streamlit as st

from dashboard import models
from dashboard.figures import tracks
from dashboard.figures.leaderboard import ranked, tables
from dashboard.figures.leaderboard.board import Board, ResultsIndex
from dashboard.linked import follow
from engine.evaluation.benchmarks import Benchmark
from engine.evaluation.metrics import METRICS, headline
from engine.recipes.schema import Track
from engine.tasks import FAMILIES

Option = TypeVar("Option")

EXPORTS = {
    "CSV": (tables.csv, "csv"),
    "Markdown": (tables.markdown, "md"),
    "LaTeX": (tables.latex, "tex"),
}


def choose() -> tuple[Board, bool]:
    """The board, and whether published figures stand beside it."""
    name = st.selectbox(
        "Task family",
        list(FAMILIES),
        format_func=lambda name: FAMILIES[name].title,
        **follow("leaderboard", "family", list(FAMILIES)),
    )
    st.caption(FAMILIES[name].description)
    results = ResultsIndex.of(FAMILIES[name], models.cards())
    if track := _pick("Track", results.tracks or [None], _track_title, tracks.HELP):
        results = ResultsIndex.of(results.family, models.cards(), track)
    benchmark = _benchmark(results)
    rows = [entry.row for entry in results.entries.get(benchmark.key, [])]
    metrics = list(
        dict.fromkeys([headline(results.family), *(m for r in rows for m in r.episodes)])
    )
    metric = _pick(
        "Rank by",
        metrics,
        lambda metric: {"mse": "Error"}.get(metric, METRICS[metric].title),
        "Error judges the best guess alone. Log-likelihood also judges the stated uncertainty.",
    )
    counts = sorted({step for row in rows for step in row.by_step if step})
    steps = _pick(
        "Steps",
        [*counts, 0] if metric == metrics[0] else [0],
        lambda count: str(count or "All"),
        "The most gradient steps that a learner may take. One pass counts as one.",
        first=0,
    )
    board = results.board(benchmark, metric, steps or None)
    beside = not ranked.papers(board) or st.toggle("Published figures", True)
    if board.standings:
        _exports(board)
    return board, beside


def _track_title(track: Track | None) -> str:
    return tracks.TRACKS[track].title if track else ""


def _benchmark(results: ResultsIndex) -> Benchmark:
    """Ways and shots are separate choices wherever the names have both."""
    offered = results.benchmarks
    sizes = [one.name.partition("-way ")[0] for one in offered if "-way " in one.name]
    if sizes:
        ways = _pick("Ways", list(dict.fromkeys(sizes)), str, "How many classes to tell apart.")
        offered = [one for one in offered if one.name.startswith(f"{ways}-way ")]
    by_name = {one.name.rpartition("-way ")[2].replace("-shot", ""): one for one in offered}
    names = sorted(by_name, key=lambda name: (len(name), name))
    help = "How many labelled examples a learner sees, of each class if there are classes."
    return by_name[_pick("Shots", names, str, help, first=next(iter(by_name)))]


def _pick(
    label: str,
    options: Sequence[Option],
    title: Callable[[Option], str],
    help: str,
    first: Option | None = None,
) -> Option:
    """With nothing to choose between, there is no control."""
    name = label.split()[0].lower()
    if len(options) == 1:
        st.query_params.pop(name, None)
        return options[0]
    widget = follow("leaderboard", name, options, first)
    return st.segmented_control(
        label, options, required=True, format_func=title, help=help, **widget
    )


def _exports(board: Board) -> None:
    st.caption("Download this table")
    stem = f"fewsight-{board.benchmark.key.replace(',', '').replace(' ', '-')}"
    stem += f"-{board.results.track}" if board.results.track else ""
    with st.container(horizontal=True, gap="xsmall"):
        for label, (write, suffix) in EXPORTS.items():
            st.download_button(
                label, partial(write, board), f"{stem}.{suffix}", on_click="ignore", size="small"
            )
