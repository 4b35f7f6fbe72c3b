import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group

from engine.evaluation.projection import project


def test_points_that_lie_in_a_plane_keep_their_distances_up_to_scale():
    flat = np.random.default_rng(0).normal(size=(12, 2))
    ratios = pdist(project([flat @ ortho_group.rvs(9, random_state=0)[:2] + 3])[0]) / pdist(flat)
    assert ratios == pytest.approx(ratios[0])
    assert ratios[0] > 0


def test_turning_or_scaling_an_embedding_moves_nothing_on_the_screen():
    points = np.random.default_rng(0).normal(size=(12, 9))
    before, after = project([7 * points @ ortho_group.rvs(9, random_state=1), points])
    assert before == pytest.approx(after)


def test_a_collapsed_or_diverged_embedding_lies_at_the_origin():
    assert not project([np.ones((4, 3)), np.full((4, 3), np.nan)]).any()
