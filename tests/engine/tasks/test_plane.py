import pytest
import torch

from engine.errors import FewsightError
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream
from engine.tasks.plane import CIRCLES, CLUSTERS, RINGS

RAGGED = EpisodeSpec(ways=(2, 20), shots=(1, 4), queries=(2, 2))


def test_tasks_differ_in_their_ways_and_classes_in_their_shots():
    support, query, _ = CLUSTERS.episodes(300, RAGGED, stream(0))
    shots = support.members().sum(1)
    assert set((shots > 0).sum(1).tolist()) == set(range(2, 21))
    assert set(shots[shots > 0].tolist()) == {1, 2, 3, 4}
    assert (shots[:, 0] != shots[:, 1]).any()
    assert torch.equal(query.members().sum(1), 2.0 * (shots > 0))


def test_an_examples_position_says_nothing_about_its_label():
    support, query, _ = CLUSTERS.episodes(4000, EpisodeSpec.fixed(1, 2, ways=4), stream(0))
    for examples in (support, query):
        assert (examples.y.mean(0) - 0.25).abs().max() < 0.035


def test_a_clusters_support_and_queries_gather_in_the_cell_that_is_its_id():
    support, query, cells = CLUSTERS.episodes(10, EpisodeSpec.fixed(400, 400, ways=3), stream(0))
    middles = 1.6 * (torch.stack([cells % 5, cells // 5], -1) - 2)
    centres = [examples.y.mT @ examples.x / 400 for examples in (support, query)]
    assert (centres[0] - centres[1]).abs().max() < 0.25
    assert (centres[0] - middles).abs().max() < 0.95


def test_a_ring_goes_all_the_way_round_in_the_lane_that_is_its_id():
    support, query, lanes = RINGS.episodes(10, EpisodeSpec.fixed(400, 400, ways=3), stream(0))
    for examples in (support, query):
        radii = (examples.y.mT @ examples.x.norm(dim=-1, keepdim=True) / 400)[..., 0]
        assert torch.equal(((radii - 0.5) / 0.43).long(), lanes)
        assert ((examples.y.mT @ examples.x / 400).norm(dim=-1) < 0.2 * radii).all()


def test_circles_label_points_by_the_hidden_circle_and_begin_with_one_inside():
    support, query, circle = CIRCLES.episodes(500, EpisodeSpec.fixed(3, 20, ways=2), stream(0))
    for examples in (support, query):
        inside = (examples.x - circle[:, None, :2]).norm(dim=-1) <= circle[:, 2:]
        assert torch.equal(examples.y.argmax(-1), inside.long())
    assert support.y[:, 0, 1].all()
    assert query.y[..., 1].mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (EpisodeSpec.fixed(1, 1, ways=1), "at least 2 ways"),
        (EpisodeSpec.fixed(0, 1), "at least 1 shot"),
        (EpisodeSpec.fixed(1, 1, ways=26), "too few for 26 ways"),
    ],
)
def test_an_impossible_shape_is_refused(shape, cause):
    with pytest.raises(FewsightError, match=cause):
        CLUSTERS.episodes(1, shape, stream(0))
