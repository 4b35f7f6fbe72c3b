"""Invented alphabets: a synthetic stand-in for Omniglot that needs no download."""

from functools import lru_cache

import numpy as np

from engine.data.sketches import draw_sketches
from engine.data.splits import Split, fingerprint

_GRID = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)])
_SAMPLES = 8  # points along each segment of a stroke


@lru_cache(maxsize=4)
def invented_alphabets(
    seed: int = 0, *, alphabets: int = 4, characters: int = 20, examples: int = 10
) -> Split:
    """Generate a split of random-stroke characters, each with `examples` distorted copies."""
    rng = np.random.default_rng(seed)
    sketches = [
        write_by_hand(character, rng)
        for _ in range(alphabets)
        for character in invent_alphabet(characters, rng)
        for _ in range(examples)
    ]
    drawn = draw_sketches(sketches)
    images = drawn.reshape(alphabets * characters, examples, *drawn.shape[1:])
    images.setflags(write=False)
    names = tuple(
        f"Synthetic_{alphabet + 1}/character{character + 1:02}"
        for alphabet in range(alphabets)
        for character in range(characters)
    )
    return Split(images, np.arange(alphabets).repeat(characters), names, fingerprint(images))


def invent_alphabet(characters: int, rng: np.random.Generator) -> list[list[np.ndarray]]:
    """Invent distinct characters in one style.

    Each is a list of strokes [points, 2] that roughly fills the unit square.
    """
    roundness, width = rng.uniform(0.2, 1.4), rng.uniform(0.7, 1.1)
    invented: dict[frozenset[frozenset[int]], list[np.ndarray]] = {}
    while len(invented) < characters:
        routes = [rng.permutation(9)[: rng.integers(2, 5)] for _ in range(rng.integers(1, 4))]
        segments = frozenset(frozenset(r[i : i + 2]) for r in routes for i in range(len(r) - 1))
        spans_the_square = (np.ptp(_GRID[np.concatenate(routes)], axis=0) == 1).all()
        if 3 <= len(segments) <= 6 and spans_the_square:
            invented[segments] = [_curve(_GRID[r] * (width, 1), roundness) for r in routes]
    return list(invented.values())


def write_by_hand(character: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Simulate one writer's copy: slanted, smoothly warped, and with strokes slightly misplaced."""
    slant = np.eye(2) + rng.normal(0, 0.07, (2, 2))
    waves, phases = rng.normal(0, 3.5, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
    return [
        (stroke + 0.045 * np.sin(stroke @ waves + phases) + rng.normal(0, 0.025, 2)) @ slant
        for stroke in character
    ]


def _curve(knots: np.ndarray, roundness: float) -> np.ndarray:
    """Sample a cardinal spline through the knots: a polyline at roundness 0, Catmull-Rom at 1."""
    tangents = roundness * np.gradient(knots, axis=0)
    t = np.linspace(0, 1, _SAMPLES, endpoint=False)[:, None, None]
    ease = t * t * (3 - 2 * t)
    points = (1 - ease) * knots[:-1] + ease * knots[1:]
    points += t * (1 - t) * ((1 - t) * tangents[:-1] - t * tangents[1:])
    return np.concatenate([*points.swapaxes(0, 1), knots[-1:]])
