"""The Studies page: a question, a chart, and an answer computed from the results."""

import streamlit as st

from dashboard import access, pins
from dashboard.components.figure import show_section
from dashboard.figures.leaderboard.words import duration
from dashboard.figures.studies import sections
from dashboard.linked import follow
from dashboard.text import headline, plain
from engine.errors import FewsightError
from engine.studies import STUDIES
from engine.studies.running import latest
from engine.wording import listing


def show() -> None:
    """Draw the page."""
    name = st.sidebar.radio(
        "Question",
        list(STUDIES),
        format_func=lambda name: STUDIES[name].question,
        **follow("studies", "study", list(STUDIES)),
    )
    study, command = STUDIES[name], f"`fewsight study {name}`"
    st.header(study.question, anchor=False)
    try:
        findings = latest(study)
    except FewsightError as error:
        st.info(
            f"This study has no results. {command} makes them. {plain(access.discreet(str(error)))}"
        )
        return
    main, *others = found = sections(study, findings)
    pins.offer(*found)
    verdict, *reasons = main.text
    headline(verdict)
    show_section(main, key="studies-main")
    st.markdown("\n".join(f"- {plain(reason)}" for reason in reasons), width=860)
    for index, section in enumerate(others):
        st.subheader(section.title, anchor=False)
        show_section(section, key=f"studies-more-{index}")
        st.caption(section.caption)
    runs = findings.runs.values()
    st.caption(
        f"**Method.** {study.method} Bands are 95% intervals over tasks for a shipped model, and "
        f"the range over seeds otherwise. {command} runs it again; it took "
        f"{duration(sum(run.seconds for run in runs))} on "
        f"{plain(listing(sorted({run.hardware for run in runs})))}.",
        width=860,
    )
