import numpy as np
import pytest
import torch
from scipy import stats

import engine
from engine.evaluation.evaluate import evaluate
from engine.evaluation.statistics import Estimate, Score
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream


def test_each_episodes_scores_are_those_of_adapting_to_it_alone_in_its_own_place():
    model = engine.load("sinusoid/maml", device="cpu")
    batches = [model.family.episodes(5, EpisodeSpec(shots=(1, 9)), stream(n)) for n in range(2)]
    scores = evaluate(model.learner, batches, 4, on_the_way=(1, 4, 7))
    assert list(scores.by_step) == [1]
    for steps, found in ((1, scores.by_step[1]), (4, scores.headline)):
        expected = [
            np.square(model.adapt(x[real], y[real, 0], steps).predict(at).mean - truth).mean()
            for support, query, _ in batches
            for x, y, real, at, truth in zip(
                *support, query.x, query.y[..., 0].numpy(), strict=True
            )
        ]
        np.testing.assert_allclose(found, expected, rtol=1e-2, atol=1e-5)


@pytest.mark.parametrize(
    ("detail", "last"), [("headline", "mse"), ("cheap", "reliability"), ("all", "width")]
)
def test_less_detail_leaves_out_metrics_and_changes_none(detail, last):
    learner = engine.load("sinusoid/np", device="cpu").learner
    episodes = [learner.family.episodes(4, EpisodeSpec(), stream(0))]
    some, every = (evaluate(learner, episodes, on_the_way=[0], detail=d) for d in (detail, "all"))
    assert list(some.by_metric)[-1] == last and not some.by_step
    for metric, values in some.by_metric.items():
        torch.testing.assert_close(values, every.by_metric[metric])


def test_an_interval_is_students():
    values = [1.0, 4.0, 2.0, 9.0]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert Estimate.of(values) == pytest.approx((4, low, high))
    assert Score.of(torch.tensor(values)).margin == pytest.approx(high - 4, rel=1e-5)


@pytest.mark.parametrize("values", [[3.0], [1.0, float("inf")]])
def test_one_episode_or_one_that_overflowed_leaves_no_margin(values):
    assert Score.of(torch.tensor(values)).margin is None
