import numpy as np
import pytest

from engine.tasks.drawn import DrawnCurve, knots_of


def test_a_stroke_becomes_the_same_function_in_either_direction():
    x = np.linspace(-3, 2, 100)
    stroke = np.stack([x, np.sin(x)], 1)
    for drawn in (stroke, stroke[::-1]):
        assert DrawnCurve(knots_of(drawn), 0).curve(x) == pytest.approx(np.sin(x), abs=5e-3)


def test_a_stroke_that_doubles_back_is_averaged():
    knots = knots_of([(0, 0), (1, 0), (1, 2), (0, 2)])
    assert knots[:, 1] == pytest.approx(np.ones(len(knots)))


def test_nothing_is_claimed_or_sampled_beyond_the_ends_of_a_drawing():
    drawn = DrawnCurve(knots_of([(1, 1), (2, 2)]), 0)
    x, y = drawn.points(50, noise=0)
    assert y == pytest.approx(x) and x.min() >= 1 and x.max() <= 2
    assert np.isnan(drawn.curve([0.9, 2.1])).all()
