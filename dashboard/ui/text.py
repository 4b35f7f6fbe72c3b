"""Text for the screen: headlines, problems, and users' own words."""

import re
from html import escape

import streamlit as st

from dashboard import access


def plain(text: str) -> str:
    """Escape text that a user may have written, so that Streamlit's Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def headline(sentence: str) -> None:
    """Show the one sentence at the top of a page that has no live chart to carry it."""
    st.html(f'<p class="fs-lead">{escape(sentence)}</p>')


def warn(problem: object) -> None:
    """Show a problem that the page can carry on past."""
    st.warning(plain(access.discreet(problem)), icon=":material/warning:")


def fail(problem: object) -> None:
    """Show why something that the visitor asked for was not done."""
    st.error(plain(access.discreet(problem)), icon=":material/error:")


def notify(problem: object) -> None:
    """Show for a while why a change was refused, without moving anything on the page."""
    st.toast(plain(access.discreet(problem)), icon=":material/warning:", duration="long")
