"""Decision regions on the plane, from class probabilities on a square grid."""

import math
from dataclasses import dataclass

import numpy as np

Span = tuple[float, float]

SIDE = 48  # nodes along each axis
FAVOURED = 1.2  # a class is favoured where its probability is this many times the uniform one
# A cell's corners as (row, column), in order around it.
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


@dataclass(frozen=True)
class Regions:
    """Holds a classifier's decision at each grid node, and its decision boundary."""

    winner: np.ndarray  # [nodes]: the column of the likeliest class
    confidence: np.ndarray  # [nodes]: its lead over the runner-up, from 0 to 1
    boundary: np.ndarray  # [segments, 2 ends, (x, y)]


def grid(span: Span, side: int = SIDE) -> np.ndarray:
    """Return a square grid's nodes [side * side, 2], row by row from the bottom left."""
    ticks = np.linspace(*span, side)
    return np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2)


def regions(probabilities: np.ndarray, span: Span) -> Regions:
    """Find the decision regions from probabilities [nodes, classes] on a `grid` over `span`."""
    probabilities = np.nan_to_num(probabilities)  # a learner that diverged claims no region
    first, second = _two_likeliest(probabilities)
    return Regions(
        probabilities.argmax(1), (first - second)[:, 0], boundaries(probabilities[None], span)
    )


def boundaries(classifiers: np.ndarray, span: Span) -> np.ndarray:
    """Return the boundary segments of all `classifiers` [classifiers, nodes, classes] together."""
    first, second = _two_likeliest(classifiers)
    rival = np.where(classifiers == first, second, first)
    # Log-odds are close to linear between nodes, where probabilities jump from 0 to 1.
    leads = np.log(classifiers.clip(1e-30)) - np.log(rival.clip(1e-30))
    nodes, classes = classifiers.shape[1:]
    # Two classes share one boundary. With more, boundaries are noise where no class is favoured.
    leads = leads[..., :1] if classes == 2 else np.where(first < FAVOURED / classes, np.nan, leads)
    return zero_contours(leads.swapaxes(1, 2).reshape(-1, nodes), span)


def _two_likeliest(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two largest along the last axis, which is too short to be sorted quickly."""
    first = second = np.full((*probabilities.shape[:-1], 1), -np.inf, probabilities.dtype)
    for column in np.split(probabilities, probabilities.shape[-1], -1):
        first, second = np.maximum(first, column), np.maximum(second, np.minimum(first, column))
    return first, second


def zero_contours(fields: np.ndarray, span: Span) -> np.ndarray:
    """Return the segments where `fields` [fields, nodes] cross zero, by marching squares.

    The result is [segments, 2 ends, (x, y)]. Cells with a NaN corner are skipped.
    """
    side = math.isqrt(fields.shape[1])
    square = fields.reshape(-1, side, side)
    corners = np.stack([square[:, r : side - 1 + r, c : side - 1 + c] for r, c in _CORNERS])
    cut = (corners.max(0) > 0) & (corners.min(0) <= 0)  # false beside a NaN
    starts, (_, rows, columns) = corners[:, cut].T, np.nonzero(cut)
    ends = np.roll(starts, -1, -1)
    # A cell has two or four crossed edges, so consecutive crossings pair up within a cell.
    cell, edge = crossed = np.nonzero((starts > 0) != (ends > 0))
    along = starts[crossed] / (starts[crossed] - ends[crossed])
    offset = _CORNERS[edge] + along[:, None] * (_CORNERS[(edge + 1) % 4] - _CORNERS[edge])
    nodes = np.stack([columns[cell], rows[cell]], -1) + offset[:, ::-1]
    return (span[0] + nodes * (span[1] - span[0]) / (side - 1)).reshape(-1, 2, 2)
