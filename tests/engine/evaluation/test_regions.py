import numpy as np
import pytest
from scipy.special import softmax

from engine.evaluation.regions import grid, regions, zero_contours

SPAN = (-5.0, 5.0)


def test_a_contour_traces_a_circle_all_the_way_round():
    segments = zero_contours(np.linalg.norm(grid(SPAN) - (1, -2), axis=1)[None] - 2, SPAN)
    assert np.linalg.norm(segments - (1, -2), axis=-1) == pytest.approx(2, abs=0.01)
    length = np.linalg.norm(segments[:, 0] - segments[:, 1], axis=-1).sum()
    assert length == pytest.approx(4 * np.pi, rel=0.01)


def test_a_sharp_linear_boundary_is_found_between_the_nodes():
    x, y = grid(SPAN).T
    logit = 5 * (x - 0.5 * y - 1.03)
    found = regions(softmax(np.c_[0 * logit, logit], axis=1), SPAN)
    assert np.array_equal(found.winner, logit > 0)
    assert found.confidence == pytest.approx(np.abs(np.tanh(logit / 2)))
    assert found.boundary @ (1, -0.5) == pytest.approx(1.03)


@pytest.mark.parametrize("value", [1 / 3, np.nan])
def test_an_undecided_or_diverged_learner_claims_nothing(value):
    found = regions(np.full((400, 3), value), SPAN)
    assert not found.confidence.any()
    assert len(found.boundary) == 0
