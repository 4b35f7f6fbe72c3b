import numpy as np
import pytest
import torch

import engine
from engine.evaluation.benchmarks import benchmarks
from engine.evaluation.classifying import benchmark_task
from engine.evaluation.inside import look_inside
from engine.leaderboard.measuring import planned
from engine.tasks import FAMILIES

X, Y = [-3.0, 0.5, 4.0], [1.0, -2.0, 0.5]


def test_plain_descent_shows_the_step_size_of_its_recipe():
    sizes = look_inside(engine.load("sinusoid/maml@paper"), X, Y, X, 2).step_sizes
    np.testing.assert_allclose(list(sizes.values()), np.full((6, 2), 0.001), rtol=1e-2)


def test_a_layer_that_does_not_adapt_has_no_step_size():
    sizes = look_inside(engine.load("sinusoid/anil"), X, Y, X, 1).step_sizes
    assert {name for name, size in sizes.items() if size > 0} == {"head_weight", "head_bias"}


def test_a_matching_networks_attention_on_a_class_is_its_probability():
    points, labels = [[1, 1], [-2, 0], [1, 2]], [0, 1, 0]
    prediction = engine.load("clusters/matching").adapt(points, labels).predict([[0, 1], [-1, 0]])
    np.testing.assert_allclose(
        prediction.attention[:, 1], prediction.probabilities[:, 1], atol=1e-5
    )


def test_an_attentive_processs_weights_are_those_that_its_attention_uses():
    lookup = engine.load("sinusoid/anp").learner.lookup
    tokens = torch.linspace(-1, 1, 3 * 64).view(1, 3, 64).sin()
    memory = lookup.remember(tokens, tokens, torch.tensor([[True, True, False]]))
    scores = lookup.query(tokens).view(1, 3, 4, 16).transpose(1, 2) @ memory.keys.mT / 4
    expected = scores[..., :3].softmax(-1).mean(1)[..., 1:]
    weights = lookup.weights(tokens, memory)
    torch.testing.assert_close(weights[..., :2], expected)
    assert not weights[..., 2].any()


@pytest.mark.parametrize("learner", ["mann", "snail", "memory"])
def test_a_drawing_draws_most_on_its_own_class(learner):
    drawings = engine.data.invented_alphabets().images[:5]
    model = engine.load(f"omniglot/{learner}")
    attention = look_inside(model, drawings[:, 0], range(5), drawings[:, 1], 5).attention
    assert (attention.argmax(1) == np.arange(5)).sum() >= 4


def test_a_benchmarks_episode_is_taught_in_the_order_that_was_scored():
    benchmark = benchmarks(FAMILIES["clusters"])[0]
    taught = benchmark_task(benchmark, 3).taught
    np.testing.assert_array_equal(taught.x, benchmark.episode(3).support.x[0])


def test_a_model_of_five_ways_meets_no_larger_benchmark():
    plan = planned(["omniglot/mann", "omniglot/protonet"])
    assert {(one.ways, "omniglot/mann" in names) for one, names in plan} == {(5, True), (20, False)}
