"""The sidebar: which benchmark, ranked by what, after how many steps."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import streamlit as st

from dashboard.figures import tracks
from dashboard.figures.leaderboard import ranked, tables
from dashboard.figures.leaderboard.board import Board, ResultsIndex
from dashboard.live import page
from dashboard.live.state import SceneState
from dashboard.ui.widgets import bound
from dashboard.views.leaderboard import memo
from dashboard.views.leaderboard.scene import OVERVIEW, REAL_TABLES, BoardScene
from engine.evaluation.benchmarks import Benchmark
from engine.evaluation.metrics import METRICS, headline
from engine.recipes.schema import Track
from engine.tasks import FAMILIES

Option = TypeVar("Option")
State = SceneState[BoardScene]

EXPORTS: dict[str, tuple[Callable[[Board], str | bytes], str]] = {
    "CSV": (tables.csv, "csv"),
    "Markdown": (tables.markdown, "md"),
    "LaTeX": (tables.latex, "tex"),
}


def choose_family(state: State) -> None:
    """Offer the overview, the families and the real tables."""
    titles = {OVERVIEW: "Overview of all"} | {name: f.title for name, f in FAMILIES.items()}
    titles[REAL_TABLES] = "Real tables"
    if state.scene.family not in titles:
        page.settle(state, family=OVERVIEW)
    st.selectbox(
        "Task family",
        list(titles),
        format_func=titles.__getitem__,
        **bound(
            "board-family", state.scene.family, lambda new: state.change(family=new, highlight=None)
        ),
    )


def choose(state: State, now: memo.Edition) -> tuple[Board, bool]:
    """Offer a family's boards. Return one, and whether published figures stand beside it."""
    name = state.scene.family
    st.caption(FAMILIES[name].description)
    results = memo.index(now, FAMILIES[name])
    if track := _pick(state, "Track", results.tracks or [None], _track_title, tracks.HELP):
        results = memo.index(now, results.family, track)
    benchmark = _benchmark(state, results)
    rows = [entry.row for entry in results.entries.get(benchmark.key, [])]
    metrics = list(
        dict.fromkeys([headline(results.family), *(m for r in rows for m in r.episodes)])
    )
    metric = _pick(
        state,
        "Rank by",
        metrics,
        lambda metric: {"mse": "Error"}.get(metric, METRICS[metric].title),
        "Error judges the best guess alone. Log-likelihood also judges the stated uncertainty.",
    )
    counts = sorted({step for row in rows for step in row.by_step if step})
    steps = _pick(
        state,
        "Steps",
        [*counts, 0] if metric == metrics[0] else [0],
        lambda count: str(count or "All"),
        "The most gradient steps that a learner may take. One pass counts as one.",
        first=0,
    )
    board = memo.board(results, benchmark, metric, steps or None)
    beside = not ranked.papers(board) or st.toggle(
        "Published figures", **page.field(state, "published")
    )
    if board.standings:
        _exports(board)
    return board, beside


def _track_title(track: Track | None) -> str:
    return tracks.TRACKS[track].title if track else ""


def _benchmark(state: State, results: ResultsIndex) -> Benchmark:
    """Offer ways and shots as separate choices, wherever the names have both."""
    offered = results.benchmarks
    sizes = [one.name.partition("-way ")[0] for one in offered if "-way " in one.name]
    if sizes:
        ways = _pick(
            state, "Ways", list(dict.fromkeys(sizes)), str, "How many classes to tell apart."
        )
        offered = [one for one in offered if one.name.startswith(f"{ways}-way ")]
    by_name = {one.name.rpartition("-way ")[2].replace("-shot", ""): one for one in offered}
    names = sorted(by_name, key=lambda name: (len(name), name))
    help = "How many labelled examples a learner sees, of each class if there are classes."
    return by_name[_pick(state, "Shots", names, str, help, first=next(iter(by_name)))]


def _pick(
    state: State,
    label: str,
    options: Sequence[Option],
    title: Callable[[Option], str],
    help: str,
    first: Option | None = None,
) -> Option:
    """Return the scene's choice if it is among the options, or else `first`, or else the first.

    With nothing to choose between, there is no control.
    """
    name, by_text = label.split()[0].lower(), {str(option): option for option in options}
    if len(options) == 1:
        page.settle(state, **{name: ""})
        return options[0]
    wanted = (getattr(state.scene, name), first, options[0])
    text = next(str(choice) for choice in wanted if str(choice) in by_text)
    page.settle(state, **{name: text})
    st.segmented_control(
        label,
        list(by_text),
        required=True,
        format_func={text: title(option) for text, option in by_text.items()}.__getitem__,
        help=help,
        **page.field(state, name),
    )
    return by_text[text]


def _exports(board: Board) -> None:
    st.caption("Download this table")
    stem = f"fewsight-{board.benchmark.key.replace(',', '').replace(' ', '-')}"
    stem += f"-{board.results.track}" if board.results.track else ""
    with st.container(horizontal=True, gap="xsmall"):
        for label, (write, suffix) in EXPORTS.items():
            st.download_button(
                label, partial(write, board), f"{stem}.{suffix}", on_click="ignore", size="small"
            )
