"""The table, and what can be done with one of its rows."""

import math
from typing import TYPE_CHECKING

import streamlit as st

from dashboard.figures.leaderboard import tables, words
from dashboard.figures.leaderboard.board import Board
from dashboard.figures.section import Table
from dashboard.live.page import field
from dashboard.ui import address
from dashboard.ui.text import plain
from dashboard.views.leaderboard import rerunning
from dashboard.views.leaderboard.controls import State
from engine.display.series import Series
from engine.errors import FewsightError
from engine.evaluation.benchmarks import Benchmark
from engine.leaderboard.extremes import extremes
from engine.leaderboard.ranking import Standing

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

HELP = {
    "From the leader": "The mean difference on the episodes that both met, with its 95% interval.",
    "Seeds": "How many times it was trained. Its score and its difference count them all.",
    "Diverged": "Episodes with an error beyond the whole range of the curves. None is dropped.",
    "Log-lik.": "The mean log-probability of a true answer. Higher is better.",
    "95% holds": "How many new points fall inside the 95% band.",
    "CRPS": "The continuous ranked probability score. Lower is better.",
    "Calibration error": "The mean gap between stated confidence and what came true.",
    "Right way": "Tasks in which it runs the asked way after one update.",
    "Upright": "Rollouts, before and after each update, whose torso never leans by 60° or more.",
    "Training": "Its own time, on one core where that is known, after that of any warm start.",
}


def show(state: State, board: Board, table: Table) -> None:
    """Draw the board's table, and the chosen row's buttons and provenance."""
    names = [standing.entry.card.name for standing in board.standings]
    name = state.scene.row if state.scene.row in names else _first(board)
    key = f"leaderboard-table-{board.title}-{board.metric}-{name}"  # so that its tick follows

    def picked() -> None:
        for row in st.session_state[key].selection.rows:
            state.change(row=names[row])

    helps = HELP | {"Adapts in": f"One episode, on {board.times.hardware}."}
    st.dataframe(
        _sortable(table),
        placeholder="",
        hide_index=True,
        height="content",
        row_height=29,
        column_config={
            name: st.column_config.Column(help=helps.get(name), pinned=name in ("Rank", "Model"))
            for name in table.headings
        },
        on_select=picked,
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [names.index(name)]}},
        key=key,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: Series.of(name).title for name in names}
        widget = field(state, "row", name)
        st.selectbox("Row", names, format_func=titles.__getitem__, width=230, **widget)
        standing = board.standings[names.index(name)]
        _episodes(board, standing)
        rerunning.button("Re-run", name, board.benchmark)
    card = standing.entry.card
    st.caption(plain(f"{card.recipe.note} {card.terms} {words.provenance(standing)}".strip()))


def _sortable(table: Table) -> "Styler":
    """Return a frame that shows the table's text, and sorts by the numbers behind it."""
    import pandas as pd  # imported late, so that the page's charts need not wait for it

    columns = dict(zip(table.headings, zip(*table.rows, strict=True), strict=True))
    numbers = {
        heading: [cell.value if isinstance(cell, tables.Number) else math.nan for cell in cells]
        for heading, cells in columns.items()
        if any(isinstance(cell, tables.Number) for cell in cells)
    }
    styled = pd.DataFrame(columns | numbers).style
    for heading, values in numbers.items():
        texts = dict(zip(values, columns[heading], strict=True))
        styled.format(texts.get, [heading], na_rep="")
        # Formatting each cell apart is slow, and needed only where equal numbers read differently.
        for row, (value, cell) in enumerate(zip(values, columns[heading], strict=True)):
            if texts[value] != cell:
                styled.format({value: cell}.get, (row, heading))
    return styled


def _first(board: Board) -> str:
    return (board.leaders or board.standings)[0].entry.card.name


def _episodes(board: Board, standing: Standing) -> None:
    entry = standing.entry
    try:
        with st.spinner("Scoring episodes"):
            episodes, among = extremes(entry, board.benchmark, board.steps)
    except FewsightError:
        st.caption("Its episodes need this row's data set, which Classify's Episodes view offers.")
        return
    help = "Open it on its page"
    help += f". It is one of the first {among:,}." * (among < entry.row.tasks)
    steps = board.steps if board.steps in entry.row.by_step else None
    for kind, (index, score) in episodes.items():
        label = f"{kind.title()} episode: {words.brief(entry.row.metric, score)}"
        link = episode_link(entry.card.name, board.benchmark, index, steps)
        st.button(label, f"leaderboard-{kind}", help, on_click=address.go, args=link)


def episode_link(
    model: str, benchmark: Benchmark, index: int, steps: int | None = None
) -> tuple[str, dict[str, str]]:
    """Return the page that shows a benchmark's episode, and the link that opens it there."""
    link = {"model": model, "benchmark": benchmark.key, "episode": str(index)}
    return address.PAGE_OF_KIND[benchmark.family.kind], link | (
        {"steps": str(steps)} if steps else {}
    )
