"""A figure that is only looked at, painted by the same Plotly as the live charts."""

from dashboard.components.bridge import mount
from dashboard.figures.style import Figure


def show_figure(
    figure: Figure, description: str, *, key: str, control: str = "", frame: int = 0
) -> None:
    """If the figure has frames, a slider called `control` moves through them from `frame`."""
    rows = figure["layout"].get("grid", {}).get("rows", 1)
    data = {"figure": figure, "description": description, "rows": rows}
    mount("figure", data | {"control": control, "frame": frame}, key=key)
