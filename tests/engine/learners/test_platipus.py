import pytest
import torch

from engine.learners.gradient.platipus import HASTE, Platipus
from engine.recipes.schema import Recipe
from engine.tasks import FAMILIES
from engine.tasks.episode import EpisodeSpec, precise
from engine.tasks.family import stream

OPTIONS = {"network": {"hidden": (6,), "context": 2}, "steps": 2}


def build(family="sine-line", learner="platipus", **options):
    return Recipe(family=family, learner=learner, options=OPTIONS | options).build().double()


def batch(learner):
    episodes = learner.family.episodes(3, EpisodeSpec.fixed(4, 6, ways=2), stream("episodes"))
    return precise((episodes, torch.randn(3, 1, learner.draw_size, generator=stream("draws"))))


def test_the_prior_and_the_posterior_are_one_gradient_step_from_the_mean():
    learner = build()
    learner.posterior_pull.data += 0.3
    episodes, _ = batch(learner)
    weights = list(learner.network.initial.values())
    for belief, pull, examples in (
        (learner.prior, learner.prior_pull, episodes.support),
        (learner.posterior, learner.posterior_pull, episodes.query),
    ):
        error = (learner.network(learner.network.start(examples), examples.x) - examples.y)[0]
        slope = torch.cat(
            [s.flatten() for s in torch.autograd.grad(error.square().mean(), weights)]
        )
        wanted = torch.cat([w.flatten() for w in weights]) - (HASTE * pull).exp() * slope
        torch.testing.assert_close(belief(examples).loc[0, 0], wanted)


def test_the_loss_holds_the_gaussian_kl_per_query():
    learner = build(kl_weight=2.0)
    learner.posterior_spread.data -= 0.1
    episodes, draws = batch(learner)
    q, p = learner.posterior(episodes.query), learner.prior(episodes.support)
    ratio = (q.scale / p.scale).square()
    kl = 0.5 * (ratio - ratio.log() - 1 + ((q.loc - p.loc) / p.scale).square()).sum((1, 2))
    without = build(kl_weight=0.0)
    without.load_state_dict(learner.state_dict())
    extra = learner.loss(episodes, draws) - without.loss(episodes, draws)
    torch.testing.assert_close(extra, 2 * kl / 6)


@pytest.mark.parametrize("family", ["sine-line", "circles"])
def test_all_five_parts_of_the_model_are_learned(family):
    learner = build(family)
    learner.loss(*batch(learner)).sum().backward()
    parts = (learner.prior_spread, learner.posterior_spread, learner.prior_pull)
    for part in (*parts, learner.posterior_pull, learner.network.initial["layer0_weight"]):
        assert part.grad.abs().sum() > 0


@torch.no_grad()
def test_with_no_spread_and_no_pull_every_sample_is_mamls_answer():
    learner, maml = build(), build(learner="maml")
    episodes, _ = batch(learner)
    x, wanted = episodes.query.x, maml.answer(episodes.support).outputs(episodes.query.x).mT
    assert learner.answer(episodes.support).samples(x).std(1).min() > 0.01
    learner.prior_spread.fill_(-20)
    learner.prior_pull.fill_(-20)
    samples = learner.answer(episodes.support).samples(x)
    torch.testing.assert_close(samples, wanted.expand_as(samples))


@torch.no_grad()
def test_on_circles_the_answer_is_the_mean_probability_of_the_sampled_classifiers():
    learner = build("circles")
    episodes, _ = batch(learner)
    models, x = learner.answer(episodes.support), episodes.query.x
    torch.testing.assert_close(models.outputs(x).exp(), models.samples(x).softmax(-1).mean(1))
    assert not Platipus.supports(FAMILIES["clusters"])
