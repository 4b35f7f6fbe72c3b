"""The Curves page."""

import streamlit as st


def show() -> None:
    """Draw the page."""
    st.title("Curves")
