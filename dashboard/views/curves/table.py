"""The points as a table: all that the pointer can do, by keyboard."""

from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.figures.picture import Models
from dashboard.scene import MAX_POINTS, MAX_VALUE, Scene
from dashboard.views.curves import state


@dataclass
class _Sheet:
    """Streamlit keeps edits apart from the rows they began with, so those must hold still."""

    key: str
    start: pd.DataFrame
    points: np.ndarray  # the rows after the viewer's edits


def show(scene: Scene, models: Models) -> None:
    points = np.stack(scene.support(), 1).round(4)
    sheet = st.session_state.get("curves-sheet")
    if not (sheet and sheet.key in st.session_state and np.array_equal(sheet.points, points)):
        sheet = _Sheet(f"curves-sheet-{uuid4()}", pd.DataFrame(points, columns=["x", "y"]), points)
        st.session_state["curves-sheet"] = sheet
    st.caption(
        f"Type or paste up to {MAX_POINTS} points. A row counts once it has both x and y. "
        "To remove a point, empty one of its cells."
    )
    column = st.column_config.NumberColumn(min_value=-MAX_VALUE, max_value=MAX_VALUE, step=1e-4)
    rows = st.data_editor(
        sheet.start,
        key=sheet.key,
        num_rows="dynamic",
        column_config={"x": column, "y": column},
        width=360,
        alt="The support points",
    )
    edited = rows.dropna().to_numpy(float).round(4)
    if not np.array_equal(edited, sheet.points):
        sheet.points = edited
        state.change(points=edited.tolist())
        st.rerun()
