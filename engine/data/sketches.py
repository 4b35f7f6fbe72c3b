"""Turns pen strokes into images that look like Omniglot's."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from engine.data.images import prepare
from engine.errors import FewsightError

Sketch = Sequence[ArrayLike]  # strokes, each [points, 2]: x to the right, y down, in any unit

MAX_POINTS = 20_000
# As fractions of the sheet: a median Omniglot character spans 68 of 105 pixels, with a pen of 5.
_EXTENT = 63 / 105
_PEN = 5 / 105
_SHEET = 168


def draw_sketches(sketches: Iterable[Sketch]) -> np.ndarray:
    """Centre, scale and stroke each sketch: uint8 [sketches, 28, 28, 1]."""
    return prepare([_draw(sketch) for sketch in sketches], "omniglot")


def centred(sketch: Sketch, side: float, fill: float) -> list[np.ndarray]:
    """Centre the strokes in a square of that `side`, scaled to span the share `fill` of it."""
    strokes = _strokes(sketch)
    points = np.concatenate(strokes)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    scale = fill * side / (np.ptp(points, axis=0).max() or 1)
    return [(stroke - centre) * scale + side / 2 for stroke in strokes]


def _strokes(sketch: Sketch) -> list[np.ndarray]:
    try:
        strokes = [np.asarray(stroke, dtype=np.float64) for stroke in sketch]
    except (TypeError, ValueError) as error:
        raise FewsightError("A sketch is a list of strokes, each a list of (x, y).") from error
    if not strokes:
        raise FewsightError("A sketch needs at least one stroke.")
    if any(s.shape[1:] != (2,) or not len(s) or not np.isfinite(s).all() for s in strokes):
        raise FewsightError("Each stroke must be one or more (x, y) pairs of finite numbers.")
    if sum(map(len, strokes)) > MAX_POINTS:
        raise FewsightError(f"A sketch may have at most {MAX_POINTS:,} points.")
    return strokes


def _draw(sketch: Sketch) -> Image.Image:
    sheet = Image.new("L", (_SHEET, _SHEET))
    pen, width = ImageDraw.Draw(sheet), round(_PEN * _SHEET)
    for stroke in centred(sketch, _SHEET, _EXTENT):
        path = [(x, y) for x, y in stroke.tolist()]
        pen.line(path, fill=255, width=width)
        for point in path:  # rounds the joints and the ends, and makes a tap a dot
            pen.circle(point, (width - 1) / 2, fill=255)
    return sheet
