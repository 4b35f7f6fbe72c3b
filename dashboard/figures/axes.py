"""Axes labelled with the units and column names of a user's table."""

import html
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dashboard.figures.style import axis
from engine.tables.cells import DAY, EPOCH

# Each row gives the longest span in days that it suits, a tick spacing and a tick format.
CALENDAR = (
    (0.05, "10min", "%H:%M"),
    (0.25, "h", "%H:%M"),
    (2, "6h", "%d %b %H:%M"),
    (40, "D", "%d %b %Y"),
    (1500, "MS", "%b %Y"),
    (math.inf, "YS", "%Y"),
)
TICKS = 6


def label(name: str) -> str:
    """Shorten and escape a user's name for display, since Plotly reads HTML in its texts."""
    return html.escape(name[:60], quote=False)


def origin(x: np.ndarray, date: bool) -> float:
    """Return the offset to subtract from x, as a chart's float32 cannot hold a date's minutes."""
    return math.floor(x.min()) if date else 0


@dataclass(frozen=True)
class InputAxis:
    """Describes the axis of a table's first input, which may be a date."""

    name: str
    date: bool
    low: float
    high: float
    origin: float  # the offset subtracted from each x

    def layout(self, **settings: Any) -> dict[str, Any]:
        if self.date:
            _, spacing, form = next(row for row in CALENDAR if self.high - self.low <= row[0])
            ends = EPOCH + math.floor(self.low) * DAY, EPOCH + self.high * DAY
            moments = pd.date_range(*ends, freq=spacing)
            moments = moments[moments >= EPOCH + self.low * DAY]
            moments = moments[:: math.ceil(len(moments) / TICKS) or 1]
            places = np.asarray((moments - EPOCH) / DAY) - self.origin
            settings |= {"tickvals": places.tolist(), "ticktext": list(moments.strftime(form))}
        return axis(label(self.name), zeroline=False, **settings)
