"""The Your data page: would meta-learning help on the visitor's own table or images?"""

import streamlit as st

from dashboard.views.your_data import images, table

VIEWS = {"Table": table.show, "Images": images.show}


def show() -> None:
    """Draw the page."""
    view = st.sidebar.segmented_control(
        "Kind of data",
        list(VIEWS),
        default="Table",
        required=True,
        width="stretch",
        label_visibility="collapsed",
        key="kind",
        bind="query-params",
    )
    VIEWS[view]()
