"""The layout of the Leaderboard page."""

from typing import cast

import streamlit as st

from dashboard.figures import tracks
from dashboard.figures.leaderboard import (
    reproduced,
    sections,
    tables,
    trends,
    words,
)
from dashboard.figures.leaderboard.board import Board, series_of
from dashboard.figures.section import Section, Table
from dashboard.live import models, page
from dashboard.ui import pinning
from dashboard.ui.figure import show_section
from dashboard.ui.tags import colour_tags
from dashboard.ui.text import headline, plain
from dashboard.views.leaderboard import controls, frozen, memo, rerunning, rows
from dashboard.views.leaderboard.controls import State
from dashboard.views.leaderboard.scene import REAL_TABLES, BoardScene
from engine.leaderboard.real_tables import RealTables
from engine.tasks import FAMILIES

NOT_FOR_AGENTS = ("By shots", "Calibration")  # they are given no examples, and state no confidence


def show() -> None:
    """Draw the page."""
    state = page.open_view([BoardScene])
    family, now = state.scene.family, memo.edition()
    lacking = family not in FAMILIES and models.lacking_plugin(family)
    with st.sidebar:
        controls.choose_family(state)
        chosen = controls.choose(state, now) if state.scene.family in FAMILIES else None
        page.undo_buttons(state)
    page.show_problems(state, [lacking, *memo.unreadable(now, chosen and chosen[0].results)])
    if chosen:
        _board(state, *chosen)
    elif state.scene.family == REAL_TABLES:
        from dashboard.figures.leaderboard import real_tables  # late, as it imports pandas

        _summary(real_tables.section(RealTables.shipped()), REAL_TABLES)
    else:
        _summary(memo.summary(now), "overview")


def _summary(section: Section, name: str) -> None:
    headline(section.text[0])
    pinning.offer(section)
    st.caption(section.method)
    show_section(section, key=f"leaderboard-{name}")
    if section.table:
        _text_table(section.table)


def _board(state: State, board: Board, beside: bool) -> None:
    headline(words.headline(board))
    if board.standings:
        found = memo.standings(board, beside=beside)
        _standings(board, found)
        _details(state, board, cast(Table, found[0].table))
    rerunning.offer_unscored(board)
    if board.benchmark.family.name == "mini-imagenet":
        frozen.show()


def _standings(board: Board, found: list[Section]) -> None:
    pinning.offer(*found)
    labels = (f"**Measured here** · {board.title}", "**Published** · other protocols, not ranked")
    helps = (words.method(board), sections.about_published(board))
    for index, column in enumerate(st.columns(len(found), gap="medium")):
        with column, st.container(gap="xxsmall"):
            st.caption(labels[index], help=helps[index])
            show_section(found[index], key=f"leaderboard-standings-{index}")
            if not index:
                st.caption(f"{tracks.sentence(board.results.track)} {words.conditions(board)}")


def _details(state: State, board: Board, table: Table) -> None:
    acting = board.benchmark.family.kind == "control"
    charts = [name for name in sections.TRENDS if not (acting and name in NOT_FOR_AGENTS)]
    paired = reproduced.section(board.benchmark.family, board.results.starts)
    names = ["Table", *charts, "Published", *["Side by side"] * bool(paired)]
    name = state.scene.tab if state.scene.tab in names else names[0]
    tabs = st.container(key="leaderboard-tab").tabs(names, **page.field(state, "tab", name))
    with tabs[names.index(name)]:
        if name == "Table":
            rows.show(state, board, table)
        elif name == "Published":
            _published(board)
        elif paired and paired.table and name == "Side by side":
            st.caption(paired.caption)
            _text_table(paired.table)
        else:
            _trend(state, board, name)


def _trend(state: State, board: Board, name: str) -> None:
    titles = {series.name: series.title for series in map(series_of, board.standings)}
    wanted = trends.usual(board) if state.scene.highlight is None else state.scene.highlight
    shown = [name for name in dict.fromkeys(wanted) if name in titles]
    widget = page.field(state, "highlight", shown)
    st.multiselect("Highlight", list(titles), format_func=titles.__getitem__, **widget)
    colour_tags(widget["key"], shown)
    section = sections.trend(board, name, shown)
    if section.figure:
        show_section(section, key="leaderboard-trend")
        st.caption(section.caption)
    elif name == "Against time":
        st.info("No times here. They are taken with all steps, whenever a row is scored.")
    else:
        st.info("This benchmark has nothing to draw here.")


def _published(board: Board) -> None:
    table = tables.quoted(board)
    if not table.rows:
        st.info("Fewsight quotes no paper on this benchmark and measure.")
        return
    st.caption(sections.about_published(board))
    _text_table(table)


def _text_table(table: Table) -> None:
    columns = zip(*([plain(cell) for cell in row] for row in table.rows), strict=True)
    st.table(dict(zip(table.headings, columns, strict=True)), border="horizontal", hide_index=True)
