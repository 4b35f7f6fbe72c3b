import copy
from dataclasses import replace

import pytest
import torch

from engine.learners.baseline.multitask import RIDGE
from engine.learners.baseline.population import EmpiricalGP, Pooled
from engine.recipes.schema import Recipe
from engine.tasks.episode import EpisodeSpec, precise
from engine.tasks.family import stream
from engine.tasks.linear import AMPLITUDE

FAMILY = replace(AMPLITUDE, noise=0.3)


def fitted(kind):
    learner = kind(FAMILY, kind.Options(), stream(0))
    learner.estimate(FAMILY)
    return learner


@pytest.fixture(scope="module")
def learner():
    return fitted(EmpiricalGP)


def test_it_recovers_the_noise_and_the_one_direction_in_which_tasks_vary(learner):
    x = torch.linspace(-5, 5, 40)[:, None]
    directions, sizes, _ = torch.linalg.svd(learner.basis(x) @ learner.root.double())
    assert float(learner.noise) == pytest.approx(0.3, abs=0.01)
    assert sizes[1] < 0.2 * sizes[0]  # the smooth prior leaves a little in the others
    assert torch.cosine_similarity(directions[:, 0], x[:, 0].sin(), 0).abs() > 0.999


def test_its_answer_is_the_textbook_posterior(learner):
    support, query, _ = FAMILY.episodes(1, EpisodeSpec.fixed(4, 5), stream(1))
    seen, asked = learner.basis(support.x[0]), learner.basis(query.x[0])
    mean, covariance = learner.mean.double(), (learner.root @ learner.root.T).double()
    gram = seen @ covariance @ seen.T + learner.noise**2 * torch.eye(4)
    gain = asked @ covariance @ seen.T @ gram.inverse()
    variance = ((asked - gain @ seen) @ covariance @ asked.T).diagonal() + learner.noise**2
    answer = learner.answer(support).distribution(query.x)
    expected = asked @ mean + gain @ (support.y[0] - seen @ mean)
    torch.testing.assert_close(answer.mean[0], expected[:, 0].float(), atol=1e-4, rtol=0)
    torch.testing.assert_close(answer.std()[0], variance.sqrt().float(), atol=2e-3, rtol=0)


def test_the_pooled_model_takes_all_variation_for_noise():
    y = FAMILY.episodes(2000, EpisodeSpec.fixed(0, 20), stream(2)).query.y
    assert float(fitted(Pooled).noise) == pytest.approx(float(y.std()), rel=0.08)


def test_multi_task_pretraining_charges_each_task_its_ridge_regressions_least_loss():
    learner = Recipe(family="sinusoid", learner="multitask").build().double()
    episodes = precise(learner.family.episodes(2, EpisodeSpec.fixed(30, 40), stream("heads")))
    points = episodes.support.joined(episodes.query)
    features, y = learner.features(points.x)[0].detach(), points.y[0]
    ridge = (70 * RIDGE) ** 0.5 * torch.eye(features.shape[1])
    design, target = torch.cat([features, ridge]), torch.cat([y, 0 * ridge[:, :1]])
    least = (design @ torch.linalg.lstsq(design, target).solution - target).square().sum() / 70
    assert learner.loss(episodes, torch.empty(0))[0].item() == pytest.approx(least.item(), rel=1e-4)


def test_contradictory_points_raise_the_noise_and_others_change_nothing(learner):
    tolerant = copy.copy(learner)
    tolerant.options = learner.options.changed(louder=True)
    support, query, _ = FAMILY.episodes(20, EpisodeSpec.fixed(6, 5), stream(2))
    assert torch.equal(*(one.answer(support).outputs(query.x) for one in (learner, tolerant)))
    wild = support._replace(y=support.y + 8 * torch.randn(support.y.shape, generator=stream(3)))
    assert 4 < tolerant.answer(wild).noise.median() < 12
