"""The sidebar for a table: its columns, the question asked of it, and how to read it."""

from contextlib import suppress
from typing import Any, get_args

import streamlit as st

from dashboard.live.state import SceneState
from dashboard.ui.text import plain
from dashboard.ui.widgets import bound
from dashboard.views.your_data.reading import Reading
from dashboard.views.your_data.scene import TableScene
from engine.errors import FewsightError
from engine.fitting.layout import MOST_INPUTS
from engine.tables.conventions import CODE_PAGES, DateOrder, Decimal

State = SceneState[TableScene]

EFFORTS = {0.05: "A twentieth", 1.0: "Usual", 4.0: "4 times", 16.0: "16 times"}
CONVENTIONS = {
    "decimal": "Decimal mark",
    "dates": "Dates",
    "encoding": "Encoding",
    "sheet": "Sheet",
}


def show(state: State, reading: Reading, unreadable: bool) -> None:
    """Draw the sidebar, with the way to read the file unfolded if that is `unreadable`."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"**{plain(state.scene.name[:60])}**", width="stretch")
        st.button("Close", type="tertiary", on_click=state.show, args=(TableScene(),))
    with suppress(FewsightError):  # the page itself says why the file cannot be read
        _columns(state, reading)
    _question(state)
    with st.expander("Reading the file", expanded=unreadable):
        _conventions(state)


def _columns(state: State, reading: Reading) -> None:
    columns, shown = list(dict.fromkeys(reading.table.columns)), dict(state.scene.columns)
    with suppress(FewsightError):
        shown = reading.layout.model_dump(mode="json")

    def choice(name: str, value: Any) -> dict[str, Any]:
        def apply(chosen: Any) -> None:
            kept = {} if name == "wide" else shown
            state.change(columns=kept | {name: [chosen] if wide and name == "x" else chosen})

        return bound(f"own-{name}-{wide and name != 'wide'}", value, apply)

    wide = bool(shown.get("wide"))
    st.segmented_control(
        "A row holds",
        [False, True],
        format_func=lambda wide: "A task" if wide else "One value",
        required=True,
        width="stretch",
        help="Either one measurement, with its task and input in columns, or a whole task, with "
        "a column for each value of the input.",
        **choice("wide", wide),
    )
    task_help = "The column that says which store, patient or machine a row belongs to."
    st.selectbox("Task", columns, None, help=task_help, **choice("task", shown.get("task")))
    x, y = list(shown.get("x", ())), shown.get("y")
    if wide:
        st.text_input("The columns are", max_chars=60, **choice("x", "".join(x)))
        st.text_input("The cells are", max_chars=60, **choice("y", y or ""))
    else:
        st.multiselect("Inputs", columns, max_selections=MOST_INPUTS, **choice("x", x))
        st.selectbox("Target", columns, None, **choice("y", y))


def _question(state: State) -> None:
    def setting(name: str) -> dict[str, Any]:
        def apply(value: Any) -> None:
            state.change(plan=state.scene.plan.changed(**{name: value}))

        return bound(f"own-{name}", getattr(state.scene.plan, name), apply)

    st.slider("Rows that a new task starts with", 1, 20, **setting("shots"))
    st.segmented_control(
        "Those rows are",
        [False, True],
        format_func=lambda forecast: "The earliest" if forecast else "Random",
        required=True,
        width="stretch",
        help="Choose the earliest rows to test forecasting: the rest of a task from its start.",
        **setting("forecast"),
    )
    st.select_slider(
        "Training effort",
        list(EFFORTS),
        format_func=EFFORTS.__getitem__,
        help="With hundreds of tasks, the networks gain from training longer.",
        **setting("effort"),
    )


def _conventions(state: State) -> None:
    def setting(name: str) -> dict[str, Any]:
        def apply(value: str | None) -> None:
            conventions = state.scene.conventions.changed(**{name: value or None})
            choices = {} if name in ("sheet", "encoding") else state.scene.columns
            state.change(conventions=conventions, columns=choices)

        return bound(f"own-{name}", getattr(state.scene.conventions, name) or "", apply)

    def named(option: str) -> str:
        return option or "as the file shows"

    st.selectbox("Decimal mark", ["", *get_args(Decimal)], format_func=named, **setting("decimal"))
    st.selectbox("Dates", ["", *get_args(DateOrder)], format_func=named, **setting("dates"))
    st.selectbox("Encoding", ["", *CODE_PAGES], format_func=named, **setting("encoding"))
    st.text_input("Sheet", max_chars=60, placeholder="the longest", **setting("sheet"))


def in_page_terms(message: str) -> str:
    """Reword an engine's message, which names the command line's options, for this page."""
    for option, control in CONVENTIONS.items():
        message = message.replace(f"--{option}", f"“{control}” under “Reading the file”")
    return message.replace("(--task)", "in the sidebar")
