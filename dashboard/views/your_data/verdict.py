"""The verdict on a table, and all that can be taken away from it."""

import streamlit as st

from dashboard.ui import address, pinning
from dashboard.ui.figure import show_section
from dashboard.ui.text import headline, plain
from dashboard.views.your_data import common, controls
from dashboard.views.your_data.report import METHOD, report, sections
from engine.fitting.fit import Fit
from engine.fitting.verdict import title
from engine.tables import as_csv

USAGE = """import engine

model = engine.load("fewsight-model")  # the unzipped folder
p = model.adapt(x, y).predict(x_new)   # in your own units
p.mean, p.interval(0.95)"""


def show(fit: Fit, id: str) -> None:
    """Draw the verdict of the fit that the workspace keeps under `id`."""
    verdict = fit.verdict
    headline(verdict.headline)
    charts = sections(fit)[:2]
    pinning.offer(*charts)
    for index, column in enumerate(st.columns([1.15, 1], gap="medium")):
        with column:
            st.caption(charts[index].caption)
            show_section(charts[index], key=f"own-result-{index}")
    with st.container(horizontal=True):
        link, icon = ("curves", {"view": "Yours", "fit": id}), ":material/ssid_chart:"
        st.button("Open on Curves", type="primary", icon=icon, on_click=address.go, args=link)
        _downloads(fit)
    st.markdown("\n".join(f"- {plain(line)}" for line in verdict.details))
    common.show_notes(map(controls.in_page_terms, fit.collection.notes))
    with st.expander("How it works"):
        st.markdown(METHOD)
        headings, rows = verdict.table
        st.table([dict(zip(headings, row, strict=True)) for row in rows])
        st.code(USAGE, "python")


def _downloads(fit: Fit) -> None:
    model = f"{title(fit.verdict.method)}, as a folder for engine.load and fewsight predict."
    files = {
        "Predictions": (
            "fewsight-predictions.csv",
            lambda: as_csv(fit.predictions()).encode("utf-8-sig"),
            "Every row of the model's held-out tasks, with 95% intervals.",
        ),
        "Report": ("fewsight-report.html", lambda: report(fit), "One file that opens offline."),
        "Model": ("fewsight-model.zip", fit.zipped, model),
    }
    for label, (name, content, tip) in files.items():
        st.download_button(
            label, content, name, help=tip, icon=":material/download:", on_click="ignore"
        )
