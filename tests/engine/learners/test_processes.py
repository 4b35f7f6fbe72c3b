"""What makes a neural process, or a GP, a stochastic process."""

from dataclasses import replace

import pytest
import torch

from engine.evaluation.metrics import episode_scores
from engine.learners import LEARNERS
from engine.tasks import FAMILIES
from engine.tasks.episode import Episodes, EpisodeSpec, Examples, precise
from engine.tasks.family import stream

FAMILY = FAMILIES["gp-rbf"]
CONDITIONAL, SAMPLING = ("cnp", "convcnp", "tnp"), ("np", "anp", "gp")


def build(name, family=FAMILY):
    learner = LEARNERS[name]
    return learner(family, learner.Options(), stream("weights")).double().eval()


def episodes(tasks=2, shots=5, seed=0):
    return precise(FAMILY.episodes(tasks, EpisodeSpec.fixed(shots, 6), stream(seed)))


def joint_density(predictor, x, y):
    """p(y₁…yₙ): points are independent given z, and a conditional process has no z to share."""
    mixture = predictor.distribution(x)
    each_point = torch.distributions.Normal(mixture.means, mixture.scales()).log_prob(y[:, None])
    return (mixture.log_weights[..., 0] + each_point.sum(-1)).logsumexp(1).exp()


@pytest.mark.parametrize("name", ["np", "anp", *CONDITIONAL])
@torch.no_grad()
def test_the_joint_density_is_exchangeable_and_consistent(name):
    """Kolmogorov's two conditions: reordering changes nothing, nor does integrating a point out."""
    support, query, _ = episodes(tasks=1)
    predictor, x, y = build(name).answer(support), query.x[:, :3], query.y[:, :3, 0]
    order = [2, 0, 1]
    torch.testing.assert_close(
        joint_density(predictor, x[:, order], y[:, order]), joint_density(predictor, x, y)
    )
    values = torch.linspace(-15, 15, 601).double()
    completed = torch.cat([y[:, :2].expand(len(values), -1), values[:, None]], 1)
    marginal = torch.trapezoid(joint_density(predictor, x, completed), values)
    fewer = joint_density(predictor, x[:, :2], y[:, :2])[0]
    torch.testing.assert_close(marginal, fewer, atol=0, rtol=1e-4)


@pytest.mark.parametrize("name", SAMPLING)
@torch.no_grad()
def test_a_sampled_function_is_one_function_wherever_it_is_read(name):
    support, query, _ = episodes()
    predictor = build(name).answer(support)
    samples = predictor.samples(query.x)
    torch.testing.assert_close(predictor.samples(query.x[:, [4, 1]]), samples[..., [4, 1]])
    assert samples.std(1).min() > 0


@torch.no_grad()
def test_the_convolutional_process_moves_with_its_points():
    support, query, _ = episodes()
    learner, shift = build("convcnp"), 3.0  # a whole number of its coarsest cells
    here = learner.answer(support).distribution(query.x)
    there = learner.answer(support._replace(x=support.x + shift)).distribution(query.x + shift)
    torch.testing.assert_close((there.mean, there.std()), (here.mean, here.std()))


@torch.no_grad()
def test_the_convolutional_process_predicts_on_its_long_grid_as_on_its_training_grid():
    support, query, _ = episodes()
    learner = build("convcnp")
    long = learner.answer(support).outputs(query.x)
    short = learner.train().answer(support).outputs(query.x)
    torch.testing.assert_close(short, long, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", ["np", "cnp", "anp", "tnp", "gp"])
@torch.no_grad()
def test_every_column_of_a_wider_input_counts(name):
    wide = replace(FAMILY, input_shape=(3,))
    x = 0.3 * torch.randn(1, 5, 3, generator=stream("x")).double()
    support = Examples(x, x.sum(-1, keepdim=True), torch.ones(1, 5, dtype=torch.bool))
    nudged = x[:, :1] + torch.cat([torch.zeros(1, 3), torch.eye(3)])
    means = build(name, wide).answer(support).outputs(nudged).flatten()
    assert ((means[1:] - means[0]).abs() > 1e-6).all()
    assert not LEARNERS["convcnp"].supports(wide)


@torch.no_grad()
def test_the_fitted_gp_finds_the_noise_and_nearly_matches_the_bayes_reference():
    learner, test = build("gp"), episodes(40, shots=15, seed="test")
    learner.tune(episodes(100, shots=15, seed="validation"))
    fitted, best = (
        episode_scores(model.answer(test.support), test.query, FAMILY)["log_likelihood"].mean()
        for model in (learner, build("bayes"))
    )
    assert float(learner.noise) == pytest.approx(FAMILY.noise, rel=0.15)
    assert fitted > best - 0.05


@torch.no_grad()
def test_calibration_widens_each_size_of_support_set_by_what_it_lacks():
    """Targets are drawn from the learner's own prediction, thrice as wide for the larger sets."""
    learner, generator = build("np"), stream("targets")
    learner.prediction_draws = 1
    shape = EpisodeSpec(shots=(1, 2), queries=(20, 20))
    support, query, task = precise(FAMILY.episodes(400, shape, generator))
    mixture = learner.answer(support).distribution(query.x)
    errors = torch.randn(query.mask.shape, generator=generator) * (2 * support.count()[:, None] - 1)
    query = query._replace(y=(mixture.mean + mixture.std() * errors)[..., None])
    for _ in range(2):  # tuning again starts afresh
        learner.tune(Episodes(support, query, task))
        assert learner.calibration.stretch.tolist() == pytest.approx([1] + [3] * 7, rel=0.06)
