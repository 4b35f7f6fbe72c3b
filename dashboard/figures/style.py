"""The look that all figures share.

Figures are Plotly's JSON as plain dicts: `plotly.graph_objects` takes longer to validate one than
the models take to answer. `go.Figure(figure)` turns one into an object where that is wanted.
Backgrounds are transparent and rules are a translucent grey, so a figure suits both themes.
"""

from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = dict[str, Any]
Trace = dict[str, Any]

NEUTRAL = "#878d96"
RULE = "rgba(135,141,150,0.16)"
AXIS = "rgba(135,141,150,0.45)"
CLEAR = "rgba(0,0,0,0)"


def packed(values: ArrayLike) -> dict[str, str]:
    """Numbers as Plotly's binary array, a quarter the size of their JSON. NaN breaks a line."""
    return {"dtype": "f4", "bdata": b64encode(np.asarray(values, "<f4").tobytes()).decode()}


def translucent(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour at the given opacity."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    """A quiet axis that does not zoom."""
    return {
        "title": {"text": title, "standoff": 6, "font": {"size": 12, "color": NEUTRAL}},
        "tickfont": {"size": 12, "color": NEUTRAL},
        "gridcolor": RULE,
        "zerolinecolor": AXIS,
        "fixedrange": True,
        "automargin": False,
        **settings,
    }


def layout(**settings: Any) -> dict[str, Any]:
    """A transparent layout with tight margins and no legend."""
    return {
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "margin": {"l": 40, "r": 8, "t": 8, "b": 36},
        "showlegend": False,
        "font": {"size": 13},
        **settings,
    }
