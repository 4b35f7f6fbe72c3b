"""The Bayes reference against brute force, and the neural process against its bound."""

import math
from dataclasses import replace

import pytest
import torch

from engine.recipes import recipe_for
from engine.tasks.episode import EpisodeSpec, Examples, tree_map
from engine.tasks.family import stream
from engine.tasks.linear import WAVES

X = torch.linspace(-2, 2, 7)[None, :, None]


def support_of(x, y):
    x, y = (torch.tensor(values)[None, :, None] for values in (x, y))
    return Examples(x, y, torch.ones(x.shape[:2], dtype=torch.bool))


@pytest.mark.parametrize("family", ["sinusoid", "amplitude", "sine-line", "gp-rbf"])
@pytest.mark.parametrize(("x", "y"), [([0.5], [0.4]), ([-1.0, 1.2], [-0.7, 0.3])])
def test_the_posterior_matches_prior_draws_weighted_by_their_likelihood(family, x, y):
    learner = recipe_for(f"{family}/bayes").build().told_noise(0.3)
    support = support_of(x, y)
    tasks = learner.family.draw(40_000 if family == "gp-rbf" else 400_000, stream("brute"))
    misses = learner.family.curve(tasks, torch.tensor([x]).expand(len(tasks), -1)) - torch.tensor(y)
    weights = (-0.5 * (misses / 0.3).square().sum(1)).softmax(0)
    curves = learner.family.curve(tasks, X[..., 0].expand(len(tasks), -1))
    mean = weights @ curves
    std = (weights @ (curves - mean).square()).sqrt()

    draws = torch.randn(1, 400, learner.draw_size, generator=stream("draws"))
    predictor = learner.answer(support, draws=draws)
    mixture, samples = predictor.distribution(X), predictor.samples(X)[0]
    scale = float(std.max())
    torch.testing.assert_close(mixture.mean[0], mean, atol=0.06 * scale, rtol=0)
    torch.testing.assert_close(mixture.std(observed=False)[0], std, atol=0.06 * scale, rtol=0)
    torch.testing.assert_close(samples.mean(0), mean, atol=0.2 * scale, rtol=0)
    torch.testing.assert_close(samples.std(0), std, atol=0.2 * scale, rtol=0)


@pytest.mark.parametrize("y", [[2.0, -1.0, -2.5], [4.0, -4.0, 4.0]])
def test_with_several_noise_levels_the_posterior_weighs_those_too(y):
    family, x = replace(WAVES, noise=0.3, other_noise=((1.0, 0.2), (3.0, 0.1))), [-1.0, 0.4, 1.2]
    tasks = family.draw(400_000, stream("brute"))
    noise = family.draw_noise(len(tasks), stream("noise"))
    misses = family.curve(tasks, torch.tensor([x]).expand(len(tasks), -1)) - torch.tensor(y)
    weights = (-0.5 * (misses / noise).square() - noise.log()).sum(1).softmax(0)
    curves = family.curve(tasks, X[..., 0].expand(len(tasks), -1))
    mean = weights @ curves
    std = (weights @ ((curves - mean).square() + noise.square())).sqrt()
    mixture = recipe_for("waves/bayes").build(family).answer(support_of(x, y)).distribution(X)
    torch.testing.assert_close(mixture.mean[0], mean, atol=0.05, rtol=0)
    torch.testing.assert_close(mixture.std()[0], std, atol=0, rtol=0.05)


def test_three_exact_points_settle_a_sine_wave():
    learner = recipe_for("sinusoid/bayes").build()
    x = [-2.0, 0.3, 1.0]
    support = support_of(x, [3 * math.sin(value - 1) for value in x])
    torch.testing.assert_close(
        learner.answer(support).outputs(X), 3 * (X - 1).sin(), atol=0.01, rtol=0
    )


def test_the_neural_process_loss_bounds_the_negative_log_likelihood_from_above():
    learner = recipe_for("amplitude/np").build()
    episodes = learner.family.episodes(8, EpisodeSpec.fixed(3, 1), stream("bound"))
    draws = torch.randn(1, 2000, learner.draw_size, generator=stream("draws"))
    query = episodes.query
    with torch.no_grad():
        marginal = learner.answer(episodes.support, draws=draws).distribution(query.x)
        repeated = tree_map(lambda tensor: tensor.repeat_interleave(2000, 0), episodes)
        loss = learner.loss(repeated, draws.transpose(0, 1).repeat(8, 1, 1)).view(8, -1).mean(1)
    assert (loss >= -marginal.log_prob(query.y[..., 0])[:, 0] - 0.01).all()
