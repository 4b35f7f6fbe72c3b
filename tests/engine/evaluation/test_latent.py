import numpy as np
import pytest

import engine
from engine.evaluation.latent import LatentView

GRID = np.linspace(-5, 5, 41)


@pytest.fixture(scope="module")
def view():
    return LatentView.of(engine.load("amplitude/np", device="cpu"))


def test_one_direction_of_z_carries_the_amplitude(view):
    assert view.share > 0.9
    for amplitude in (-1.5, 0.8):
        position, _ = view.belief(GRID[::4], amplitude * np.sin(GRID[::4]))
        np.testing.assert_allclose(view.decode(position, GRID), amplitude * np.sin(GRID), atol=0.2)


def test_the_belief_starts_as_a_standard_normal_and_narrows(view):
    assert view.belief([], []) == pytest.approx((0, 1), abs=1e-5)
    x = np.array([0.05, 1.5, -1.5, 4.6])  # the first says little, as every curve is near 0 there
    one, four = (view.belief(x[:count], np.sin(x[:count]))[1] for count in (1, 4))
    assert four < one / 2


def test_other_learners_have_no_such_view():
    assert LatentView.of(engine.load("amplitude/maml", device="cpu")) is None
