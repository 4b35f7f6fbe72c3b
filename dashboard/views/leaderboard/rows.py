"""The table, and what can be done with one of its rows."""

import streamlit as st

from dashboard import shell
from dashboard.figures.leaderboard import tables, words
from dashboard.figures.leaderboard.board import Board
from dashboard.figures.series import Series
from dashboard.scene import Scene
from dashboard.text import plain
from dashboard.views.leaderboard import rerunning
from engine.evaluation.benchmarks import Benchmark
from engine.leaderboard.ranking import Standing

HELP = {
    "From the leader": "The mean difference on the episodes that both met, with its 95% interval.",
    "Diverged": "Episodes with an error beyond the whole range of the curves. None is dropped.",
    "Log-lik.": "The mean log-probability of a true answer. Higher is better.",
    "95% holds": "How many new points fall inside the 95% band.",
    "CRPS": "The continuous ranked probability score. Lower is better.",
    "Calibration error": "The mean gap between stated confidence and what came true.",
    "Right way": "Tasks in which it runs the asked way after one update.",
    "Upright": "Rollouts, before and after each update, whose torso never leans by 60° or more.",
    "Training": "Its own time, on one core where that is known, after that of any warm start.",
}


def show(board: Board) -> None:
    table = tables.measured(board)
    helps = HELP | {"Adapts in": f"One episode, on {board.times.hardware}."}
    picked = st.dataframe(
        dict(zip(table.headings, zip(*table.rows, strict=True), strict=True)),
        hide_index=True,
        height="content",
        row_height=29,
        column_config={
            name: st.column_config.Column(help=helps.get(name), pinned=name in ("Rank", "Model"))
            for name in table.headings
        },
        on_select="rerun",
        selection_mode="single-row",
        key=f"leaderboard-table-{board.title}-{board.metric}",
    ).selection.rows
    names = [standing.entry.card.name for standing in board.standings]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = min(picked[0], len(names) - 1) if picked else names.index(_first(board))
        name = st.selectbox(
            "Row",
            names,
            index,
            # A session keeps each widget's formatter for good, so it must not hold on to the board.
            lambda name: Series.of(name).title,
            # Without a key, boards whose rows have the same titles would share one choice.
            key=f"leaderboard-row-{index}-{' '.join(names)}",
            width=230,
        )
        standing = board.standings[names.index(name)]
        _episodes(board, standing)
        rerunning.button("Re-run", name, board.benchmark)
    card = standing.entry.card
    st.caption(plain(f"{card.recipe.note} {card.terms} {words.provenance(standing)}".strip()))


def _first(board: Board) -> str:
    return (board.leaders or board.standings)[0].entry.card.name


def _episodes(board: Board, standing: Standing) -> None:
    entry = standing.entry
    scores = entry.values(entry.row.metric, None)
    acting = board.benchmark.family.kind == "control"
    help = "Open its goal, with fresh rollouts" if acting else "Open it on its page"
    help += f". It is one of the first {len(scores):,}." * (len(scores) < entry.row.tasks)
    for kind, index in entry.extremes().items():
        label = f"{kind.title()} episode: {words.brief(entry.row.metric, float(scores[index]))}"
        if st.button(label, key=f"leaderboard-{kind}", help=help):
            module, link = episode_link(entry.card.name, board.benchmark, index, entry.row.steps)
            st.switch_page(shell.page(module), query_params=link)


def episode_link(
    model: str, benchmark: Benchmark, index: int, steps: int
) -> tuple[str, dict[str, str]]:
    """The page that shows a benchmark's episode, and the query that opens it there."""
    if benchmark.family.kind == "control":
        goal = shell.view("control").live.goal_text(benchmark.episode(index).task[0].tolist())
        return "control", {"model": model, "goal": goal}
    if benchmark.family.kind != "curve":
        return "classify", {"model": model, "benchmark": benchmark.key, "episode": str(index)}
    return "curves", Scene.of_episode(benchmark, index, model.partition("/")[2], steps).link()
