"""The buttons in the header of every page."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard import pins, shell, workers
from dashboard.presenting import methods, session, tour
from dashboard.report import render
from dashboard.text import plain
from engine.wording import counted

NOTHING_TO_PIN = (
    "No scene to pin here. Photos whose terms forbid passing them on stay out of reports."
)


def presenting() -> bool:
    return st.session_state.get("presenting", False)


def before_page() -> None:
    """`?present` and `?tour` open those; they are taken out before the page reads its address."""
    if st.query_params.pop("present", None) is not None:
        st.session_state["presenting"] = True
    if st.query_params.pop("tour", None) is not None:
        tour.go(0)
    session.restore()
    pins.offer()
    # Always present, so that the page below keeps its place and its charts.
    with st.container(key="above-page"):
        if presenting():
            st.html(shell.WEB / "presenter.css")
        tour.banner()


def after_page() -> None:
    """Drawn last, to know what the page offers to pin. The style sheet lifts them to the top."""
    with st.container(key="tools", horizontal=True, gap="small", wrap=False, width="content"):
        quiet = partial(st.button, type="tertiary")
        invited = "tour-seen" not in st.session_state and not presenting()
        start = (
            partial(st.button, "Take the tour", size="small") if invited else partial(quiet, "Tour")
        )
        if start("tools-tour", icon=":material/route:"):
            tour.go(0)
        if quiet("Methods", "tools-methods", icon=":material/menu_book:"):
            methods.guide()
        why_not = None if pins.offered() else NOTHING_TO_PIN
        if quiet("Pin", "tools-pin", why_not, icon=":material/keep:", disabled=bool(why_not)):
            pins.pin(*pins.offered())
        count = len(pins.pinned())
        if quiet(
            f"Report ({count})" if count else "Report", "tools-report", icon=":material/article:"
        ):
            _report()
        label, icon = ("Exit", "close_fullscreen") if presenting() else ("Present", "open_in_full")
        quiet(label, "tools-present", icon=f":material/{icon}:", on_click=_toggle_presenting)
        session.keep()


def _toggle_presenting() -> None:
    st.session_state["presenting"] = not presenting()


@st.dialog("Your report", width="medium", on_dismiss="rerun")
def _report() -> None:
    from dashboard.report.standard import standard  # it reads every page's figures

    pinned, save = pins.pinned(), partial(st.download_button, mime="text/html", on_click="ignore")
    if not pinned:
        st.markdown(
            "Nothing is pinned yet. **Pin** in the header keeps the scene on show, and each other "
            "chart has a Pin of its own. A report is one file that opens without Fewsight."
        )
    title = st.text_input("Title", "Few-shot learning", max_chars=200) if pinned else ""
    for key, section in pinned.items():
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            caption = st.text_input(
                plain(section.title),
                section.caption,
                max_chars=2000,
                placeholder="Add a caption",
                key=f"report-caption-{key}",
            )
            pinned[key] = replace(section, caption=caption)
            st.button("Remove", f"report-remove-{key}", on_click=pins.remove, args=(key,))
    if pinned:
        captioned = sum(bool(section.caption) for section in pinned.values())
        st.caption(f"{counted(len(pinned), 'pin')}, {captioned} with a caption.")
    with st.container(horizontal=True):
        if pinned:
            save(
                "Download",
                partial(render, title, list(pinned.values())),
                "report.html",
                type="primary",
            )
        help = "The tour's scenes, the main standings, the studies and the methods."
        make = partial(workers.run, standard, costly=True)
        save("Download the standard report", make, "fewsight-report.html", help=help)
