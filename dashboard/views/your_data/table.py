"""A table's way through the page: upload, confirm, train."""

from importlib.resources import files

import streamlit as st

from dashboard.components.figure import show_figure
from dashboard.figures.your_data.summary import preview_figure, progress_figure
from dashboard.text import headline
from dashboard.views.your_data import common, controls, result, state
from dashboard.views.your_data.state import Upload
from engine.errors import FewsightError
from engine.fitting.folds import splits
from engine.tables.grids import MOST_BYTES

KINDS = ["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "parquet"]
CREDIT = (
    "Monthly sea temperature off Peru (the Niño 1+2 region), 1950 to 2010. From NOAA's National "
    "Weather Service (ERSST.V3B), as distributed with statsmodels. Public domain."
)
LONG = "store,week,sales\nLeeds,1,204\nLeeds,2,231\nYork,1,118"
WIDE = "store,1,2,3\nLeeds,204,231,250\nYork,118,140,152\nHull,96,101,123"


def show() -> None:
    upload = state.upload()
    if upload is None:
        _welcome()
        return
    problem = None
    try:
        splits(upload.collection, upload.plan.shots, upload.plan.seed)
    except FewsightError as error:
        problem = str(error)
    with st.sidebar:
        controls.show(upload, unreadable="--" in (problem or ""))
    work = upload.work
    if problem:
        common.show_problem(controls.in_page_terms(problem))
    elif work and work.result:
        result.show(work.result)
    elif work and work.running:
        headline("Training seven methods, and checking each on tasks that it has not seen.")
        common.follow(work, upload.stop, lambda: _progress(upload))
    else:
        _preview(upload)
    if "table" in vars(upload) and not work:
        rows = upload.table.cells.iloc[:100, :50]
        st.dataframe(rows.loc[:, ~rows.columns.duplicated()], height=178, alt="The first rows")
    if upload.credit:
        st.caption(upload.credit)


def _welcome() -> None:
    st.header("Would meta-learning help on your problem?", anchor=False)
    st.markdown(
        "Bring a table of many related series: stores, patients, machines. Fewsight learns from "
        "most of them, shows each of the others just a few rows, and tells you which method "
        "predicts the rest best, in your own units. It takes about a minute.",
        width=720,
    )
    if not common.allowed():
        return
    file = st.file_uploader(
        "A CSV, TSV, Excel or Parquet file", KINDS, max_upload_size=MOST_BYTES // 10**6, width=720
    )
    if file:
        state.replace(Upload(file.name, file.getvalue()))
        st.rerun()
    st.button("Try it on El Niño sea temperatures", icon=":material/waves:", on_click=_example)
    with st.container(horizontal=True, gap="medium"):
        for title, rows in (("A row for each value", LONG), ("Or a row for each task", WIDE)):
            with st.container(width=345, gap="xsmall"):
                st.caption(title)
                st.code(rows, None)
    st.sidebar.caption(common.PRIVACY)


def _example() -> None:
    content = (files("dashboard") / "examples" / "el-nino.csv").read_bytes()
    choices = {"y": "sea temperature (°C)"}
    state.replace(Upload("El Niño", content, choices=choices, credit=CREDIT))


def _preview(upload: Upload) -> None:
    collection = upload.collection
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch", gap=None):
            headline(collection.summary)
            st.caption("If the chart is not what you expect, correct the columns in the sidebar.")
        st.button("Compare methods", type="primary", on_click=upload.start)
    if upload.work and upload.work.problem:
        common.show_problem(upload.work.problem)
    common.show_notes(map(controls.in_page_terms, collection.notes))
    show_figure(preview_figure(collection), collection.summary, key="own-preview")


def _progress(upload: Upload) -> None:
    figure = progress_figure(dict(upload.errors), upload.layout.y)
    show_figure(figure, "Each method's validation error so far", key="own-progress")
    st.caption("A dot for each fold, as it finishes. The verdict uses other, held-out tasks.")
