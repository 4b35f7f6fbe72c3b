"""Reading numbers off a study's lines, for its answer."""

import math
from itertools import pairwise

from engine.evaluation.statistics import Estimate
from engine.studies.records import Line


def rounded(value: float | Estimate) -> str:
    """Format a value to two significant digits, without an exponent where that reads better."""
    value = value.value if isinstance(value, Estimate) else value
    return f"{float(f'{value:.2g}'):,g}"


def lowest(line: Line) -> float | str:
    """Return the x at which a line is lowest."""
    return min(line, key=lambda x: line[x].value)


def change(before: Estimate, after: Estimate) -> int:
    """Return the sign of a change, or 0 if the two estimates' intervals overlap."""
    return 0 if not before.apart(after) else 1 if after.value > before.value else -1


def reaching(line: Line, level: float) -> float | None:
    """Return the first x at which a line falls to `level`, or None if it never does.

    Between points, it is interpolated on logarithmic axes.
    """
    points = sorted((float(x), estimate.value) for x, estimate in line.items())
    if points[0][1] <= level:
        return points[0][0]
    for (x, above), (further, below) in pairwise(points):
        if below <= level:
            return x * (further / x) ** (math.log(above / level) / math.log(above / below))
    return None
