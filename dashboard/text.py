"""Text for the screen."""

import re
from html import escape

import streamlit as st


def plain(text: str) -> str:
    """Escape text that a user may have written, so that Streamlit's Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def headline(sentence: str) -> None:
    """The one sentence at the top of a page that has no live chart to carry it."""
    st.html(f'<p class="fs-lead">{escape(sentence)}</p>')
