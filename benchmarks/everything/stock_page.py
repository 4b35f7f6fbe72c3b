"""The Curves chart as stock Streamlit would have it, for pointer.py to race against.

It has the same models and the same figure, and computes the last step only. `st.plotly_chart`
reports clicks on data points alone, so an invisible grid of them covers the chart.
"""

import numpy as np
import streamlit as st

from dashboard.views.curves.page import VIEW
from dashboard.views.curves.scene import CurvesScene

scene = CurvesScene.opening()
points = st.session_state.setdefault("points", scene.listed())


def add_point() -> None:
    points.extend([point["x"], point["y"]] for point in st.session_state.chart.selection.points)


figure = VIEW.picture(scene.changed(points=points), "step")["figure"]
x, y = np.meshgrid(np.linspace(*scene.curves.x_range, 50), np.linspace(*scene.curves.y_range, 30))
grid = {"x": x.ravel(), "y": y.ravel(), "mode": "markers", "marker": {"opacity": 0, "size": 16}}
traces = [trace | {"hoverinfo": "skip"} for trace in figure["data"]]
st.plotly_chart(
    {"data": [*traces, grid], "layout": figure["layout"] | {"hovermode": "closest"}},
    key="chart",
    on_select=add_point,
    selection_mode="points",
)
