"""Reading numbers off a study's lines, for its answer."""

import math
from collections.abc import Iterable
from itertools import pairwise

from engine.evaluation.statistics import Estimate
from engine.studies.base import title_of
from engine.studies.records import Line
from engine.wording import listing

STANDINGS = ("beats", "ties with", "loses to")


def rounded(value: float | Estimate) -> str:
    """Format a value to two significant digits, without an exponent where that reads better."""
    value = value.value if isinstance(value, Estimate) else value
    return f"{float(f'{value:.2g}'):,g}"


def lowest(line: Line) -> float | str:
    """Return the x at which a line is lowest."""
    return min(line, key=lambda x: line[x].value)


def change(before: Estimate, after: Estimate) -> int:
    """Return the sign of a change, or 0 if the two estimates do not clearly differ."""
    return 0 if not before.apart(after) else 1 if after.value > before.value else -1


def standing(own: Estimate, rival: Estimate, *, accuracy: bool = False) -> str:
    """Return one of the STANDINGS, for two errors or two accuracies."""
    return STANDINGS[1 + change(own, rival) * (1 if accuracy else -1)]


def grouped(pairs: Iterable[tuple[str, str]]) -> str:
    """Join predicates and their objects, as in "beats a and b, and ties with c"."""
    groups: dict[str, list[str]] = {}
    for predicate, item in pairs:
        groups.setdefault(predicate, []).append(item)
    *others, last = (f"{predicate} {listing(items)}" for predicate, items in groups.items())
    return f"{', '.join(others)}, and {last}" if others else last


def ranked(found: dict[str, Estimate], *, accuracy: bool = False) -> list[str]:
    """Return the series' names, the best first."""
    return sorted(found, key=lambda name: found[name].value, reverse=accuracy)


def leaders(found: dict[str, Estimate], *, accuracy: bool = False, everyone: bool = False) -> str:
    """Say which series leads, or which ones tie with the best, and with what scores.

    With `everyone`, the rest follow in order.
    """
    order = ranked(found, accuracy=accuracy)
    first: list[str] = []
    rest: list[str] = []
    for name in order:
        score = f"{found[name].value:.0%}" if accuracy else rounded(found[name])
        (rest if change(found[order[0]], found[name]) else first).append(
            f"{title_of(name)} ({score})"
        )
    lead = f"{listing(first)} {'leads' if len(first) == 1 else 'tie for the lead'}"
    return f"{lead}, followed by {listing(rest)}" if everyone and rest else lead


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
