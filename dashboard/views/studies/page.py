"""The layout of the Studies page."""

from functools import partial

import streamlit as st

from dashboard import access
from dashboard.figures.captions import duration
from dashboard.figures.section import Section
from dashboard.live import page
from dashboard.ui import pinning
from dashboard.ui.figure import show_section
from dashboard.ui.text import headline, plain
from dashboard.views.studies.figures import sections
from dashboard.views.studies.scene import StudyScene
from dashboard.workspace import visitor
from engine.errors import FewsightError
from engine.studies import STUDIES
from engine.studies.running import latest
from engine.wording import listing


def show() -> None:
    """Draw the page."""
    state = page.open_view([StudyScene])
    page.show_problems(state)
    # Presenter mode hides the sidebar, so the choice then stands above the study.
    above, beside = st.container(key="studies-choice"), st.sidebar.container(key="studies-study")
    choose = partial(above.selectbox, width=640) if visitor.place().presenting else beside.radio
    choose(
        "Question",
        list(STUDIES),
        format_func=lambda name: STUDIES[name].question,
        **page.field(state, "study"),
    )
    with st.sidebar:
        page.undo_buttons(state)
    name = state.scene.study
    study, command = STUDIES[name], f"`fewsight study {name}`"
    st.header(study.question, anchor=False)
    try:
        findings = latest(study)
    except FewsightError as error:
        st.info(
            f"This study has no results. {command} makes them. {plain(access.discreet(str(error)))}"
        )
        return
    found = sections(study, findings)
    pinning.offer(*found)
    for index, section in enumerate(found):
        if index:
            st.subheader(section.title, anchor=False)
        _show_answered(section, key=f"studies-more-{index}" if index else "studies-main")
    runs = findings.runs.values()
    st.caption(
        f"**Method.** {study.method} Bands are 95% intervals over tasks for a shipped model, and "
        "the range over seeds otherwise. Shipped models are compared on the same tasks, so a gap "
        f"can be clear where their bands overlap. {command} runs it again; it took "
        f"{duration(sum(run.seconds for run in runs))} on "
        f"{plain(listing(sorted({run.hardware for run in runs})))}.",
        width=860,
    )


def _show_answered(section: Section, key: str) -> None:
    """Show a verdict, the chart that it is read from, and the figures that support it."""
    verdict, *reasons = section.text
    headline(verdict)
    show_section(section, key=key)
    if section.caption:
        st.caption(section.caption)
    if reasons:
        st.markdown("\n".join(f"- {plain(reason)}" for reason in reasons), width=860)
