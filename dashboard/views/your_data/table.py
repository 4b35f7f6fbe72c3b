"""A table's way through the page: confirm, train, judge."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.live.state import SceneState
from dashboard.ui.figure import show_figure
from dashboard.ui.jobs import permitted
from dashboard.ui.text import fail, headline
from dashboard.views.your_data import common, controls, verdict, welcome
from dashboard.views.your_data.figures import preview_figure, progress_figure
from dashboard.views.your_data.reading import Reading, reading_of
from dashboard.views.your_data.scene import TableScene
from dashboard.workspace.results import Result
from engine.errors import FewsightError
from engine.fitting.archive import unarchived
from engine.fitting.folds import splits
from engine.fitting.work import fit_table, validation_errors
from engine.training.jobs import Job

State = SceneState[TableScene]


def show(state: State, sidebar: Any) -> None:
    """Draw the view, with its controls in the container `sidebar`."""
    scene, reading, problem = state.scene, None, ""
    try:
        if scene.upload:
            reading = reading_of(state)
            splits(reading.collection, scene.plan.shots, scene.plan.seed)
    except FewsightError as error:
        problem = str(error)
    if problem:
        fail(controls.in_page_terms(problem))
    if reading is None:
        return welcome.show(state)
    with sidebar:
        controls.show(state, reading, unreadable="--" in problem)
    if problem:
        _first_rows(reading)
    else:
        _compare(state, reading)
    if scene.credit:
        st.caption(scene.credit)


def _compare(state: State, reading: Reading) -> None:
    scene = state.scene
    question = scene.model_dump(include={"conventions", "plan"})
    question["layout"] = reading.layout.model_dump()
    result = Result.of(state.workspace, scene.upload or "", question)
    doing = "Training seven methods, and checking each on tasks that it has not seen."
    show_verdict, progress = partial(verdict.show, id=result.id), partial(_progress, reading)
    if common.shown(result, unarchived, show_verdict, doing, progress):
        return
    collection = reading.collection
    start = permitted(lambda: result.start(fit_table, table=str(reading.path), **question))
    with st.container(key="own-lead", horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch", gap=None):
            headline(collection.summary)
            st.caption("If the chart is not what you expect, correct the columns in the sidebar.")
        st.button("Compare methods", type="primary", on_click=start)
    common.show_notes(map(controls.in_page_terms, collection.notes))
    show_figure(preview_figure(collection), collection.summary, key="own-preview")
    _first_rows(reading)


def _first_rows(reading: Reading) -> None:
    if "table" in vars(reading):
        rows = reading.table.cells.iloc[:100, :50]
        st.dataframe(rows.loc[:, ~rows.columns.duplicated()], height=178, alt="The first rows")


def _progress(reading: Reading, job: Job) -> None:
    figure = progress_figure(validation_errors(job.folder), reading.layout.y)
    show_figure(figure, "Each method's validation error so far", key="own-progress")
    st.caption(
        "A dot for each fold, as it finishes. The verdict uses other, held-out tasks. The "
        "comparison carries on if you close this page."
    )
