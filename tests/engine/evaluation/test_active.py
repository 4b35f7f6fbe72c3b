import numpy as np
import pytest

import engine
from engine.evaluation.active import error_curves, next_x


@pytest.fixture(scope="module")
def model():
    return engine.load("gp-rbf/gp", device="cpu")


def test_the_next_x_is_in_the_gap_between_the_points(model):
    x = np.r_[np.linspace(-2, 0, 12), np.linspace(1.2, 2, 6)]
    assert next_x(model, x, np.sin(4 * x), (-2, 2)) == pytest.approx(0.6, abs=0.15)


def test_chosen_points_follow_next_x_and_end_below_random_ones(model):
    finals = []
    for seed in range(3):
        task = model.family.task(seed, {"length": 0.4})
        x, y = task.points(2, 0.02)
        curves = error_curves(model, task.curve, x, y, (-2, 2), noise=0.02, seed=seed)
        assert curves.points.tolist() == list(range(2, 11))
        assert curves.chosen_x[0] == next_x(model, x, y, (-2, 2))
        assert curves.chosen[0] == pytest.approx(curves.random[0])
        finals.append(curves.chosen[-1] / curves.random[-1])
    assert np.mean(finals) < 0.7


def test_a_curve_is_measured_only_where_it_is_known(model):
    def half(x):
        return np.where(x > 0, x, np.nan)

    curves = error_curves(model, half, [], [], (-2, 2), noise=0.0, seed=0, added=2)
    assert (curves.chosen_x > 0).all() and np.isfinite([curves.chosen, curves.random]).all()
    with pytest.raises(engine.FewsightError, match="not known anywhere"):
        error_curves(model, half, [], [], (-2, -1), noise=0.0, seed=0)
