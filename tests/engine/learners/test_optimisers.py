"""What is particular to the learned optimisers, Meta-Critic and TAML."""

import math

import pytest
import torch

from engine import FewsightError
from engine.learners.gradient.coordinates import flat, magnitude_and_sign, shaped
from engine.learners.gradient.descent import gradients
from engine.learners.gradient.taml import theil
from engine.recipes.schema import Recipe
from engine.tasks.episode import Episodes, EpisodeSpec, Examples, tree_map
from engine.tasks.family import stream
from engine.tasks.linear import SINUSOID

EPISODES = tree_map(
    lambda tensor: tensor.double() if tensor.is_floating_point() else tensor,
    SINUSOID.episodes(3, EpisodeSpec.fixed(4, 5), stream("optimisers")),
)
SUPPORT, QUERY, _ = EPISODES


def built(learner, family="sinusoid", **options):
    small = {"network": {"hidden": (4,), "context": 0}, "safety_net": False, "steps": 2}
    return Recipe(family=family, learner=learner, options=small | options).build().double()


def draws(learner, count=None):
    size = (3, count or learner.training_draws, learner.draw_size)
    return torch.randn(size, generator=stream("draws")).double()


def weights_after(learner, steps):
    return flat(learner.answer(SUPPORT, steps).weights)


def trained_parts(learner):
    learner.loss(EPISODES, draws(learner)).sum().backward()
    moved = [n for n, p in learner.named_parameters() if p.grad is not None and p.grad.any()]
    return {name.split(".")[0] for name in moved}


def test_gradients_of_any_size_become_inputs_within_one():
    size, sign = magnitude_and_sign(torch.tensor([-(math.e**5), 0, math.e**-11, 1]))
    assert size.tolist() == pytest.approx([0.5, -1, -1, 0])
    assert sign.tolist() == pytest.approx([-1, 0, 1 / math.e, 1])


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("lstm-optimiser", {"cells", "readout", "log_rates"}),
        ("policy-optimiser", {"actions"}),
        (
            "meta-critic",
            {"embed", "encoder", "from_task", "from_x", "situation", "from_action", "judge"},
        ),
    ],
)
def test_training_leaves_the_start_alone(name, parts):
    assert trained_parts(built(name)) == parts


@torch.no_grad()
def test_the_learned_optimiser_treats_all_coordinates_alike_and_remembers():
    learner = built("lstm-optimiser")
    start = learner.network.start(SUPPORT)
    loss, slopes = gradients(learner.objective(SUPPORT), start, second_order=False)
    rule = learner.rule(learner.rates())
    first, again = rule(start, loss, slopes), rule(start, loss, slopes)
    mirrored = learner.rule(learner.rates())(
        start, loss, {n: s.flip(1, 2) for n, s in slopes.items()}
    )
    torch.testing.assert_close({n: s.flip(1, 2) for n, s in mirrored.items()}, first)
    assert not torch.allclose(flat(first), flat(again))


@torch.no_grad()
def test_the_meta_lstms_gates_keep_a_share_of_the_weights_and_admit_one_of_the_gradient():
    learner = built("meta-lstm", step_size=1 / (1 + math.e**4.5))
    learner.from_reader.zero_()
    learner.bias.copy_(torch.tensor([[0.75], [0.01]]).logit())
    weights = learner.network.start(SUPPORT)
    for _ in range(2):
        _, slopes = gradients(learner.objective(SUPPORT), weights, second_order=False)
        weights = shaped(0.75 * flat(weights) - 0.01 * flat(slopes), weights)
    torch.testing.assert_close(weights_after(learner, 2), flat(weights), atol=1e-6, rtol=1e-5)


def test_the_meta_lstm_learns_its_start_and_every_input_of_its_gates():
    parts = {"network", "reader", "from_reader", "from_weight", "from_itself", "bias"}
    assert trained_parts(built("meta-lstm")) >= parts


@torch.no_grad()
def test_an_untrained_policy_is_gradient_descent():
    policy, plain = built("policy-optimiser"), built("finetune")
    torch.testing.assert_close(weights_after(policy, 4), weights_after(plain, 4))


def test_the_policy_gradient_is_the_slope_of_the_attempts_mean_cost():
    learner = built("policy-optimiser", step_size=0.003)
    noise, bias = draws(learner, 1000), learner.actions.bias
    noise = torch.cat([noise, -noise], 1)
    (estimate,) = torch.autograd.grad(learner.loss(EPISODES, noise).sum(), bias)
    direction, costs = estimate / estimate.norm(), []
    for shift in (0.01, -0.02):
        with torch.no_grad():
            bias += shift * direction
            costs.append(learner.loss(EPISODES, noise).sqrt().sum())
    assert estimate.norm().item() == pytest.approx((costs[0] - costs[1]).item() / 0.02, rel=0.15)


@torch.no_grad()
def test_the_actor_learns_of_the_labels_only_through_the_critics_summary():
    learner, relabelled = built("meta-critic"), SUPPORT._replace(y=-SUPPORT.y)
    assert not torch.allclose(
        weights_after(learner, 2), flat(learner.answer(relabelled, 2).weights)
    )
    learner.from_task.weight.zero_()
    assert torch.equal(weights_after(learner, 2), flat(learner.answer(relabelled, 2).weights))
    assert not torch.allclose(weights_after(learner, 2), weights_after(learner, 0))


@pytest.mark.parametrize("name", ["lstm-optimiser", "policy-optimiser"])
def test_a_learned_optimiser_is_trained_on_the_loss_that_it_descends(name):
    learner, other = built(name), EPISODES._replace(query=QUERY._replace(y=-QUERY.y))
    assert torch.equal(learner.loss(EPISODES, draws(learner)), learner.loss(other, draws(learner)))


def test_the_theil_index_runs_from_nothing_to_the_logarithm_of_the_tasks():
    assert theil(torch.full((4,), 3.0)).mean() == 0
    assert theil(torch.tensor([0, 0, 0, 3.0])).mean() == pytest.approx(math.log(4), abs=1e-5)


def test_taml_adds_the_inequality_of_the_starts_losses_to_mamls_loss():
    maml, none = built("maml"), torch.zeros(0)
    before = maml.query_loss(maml.answer(SUPPORT, 0), QUERY)
    for weight in (0, 2):
        expected = maml.loss(EPISODES, none) + weight * theil(before)
        torch.testing.assert_close(built("taml", weight=weight).loss(EPISODES, none), expected)


@pytest.mark.parametrize("form", ["entropy", "inequality"])
def test_tamls_penalty_pulls_a_biased_head_towards_no_preference(form):
    x = torch.rand(2, 2, 28, 28, 1, generator=stream("images")).double()
    support = Examples(x, torch.eye(2).double().expand(2, -1, -1), torch.ones(2, 2).bool())
    query = support._replace(mask=torch.eye(2).bool())  # each task asks about another class
    losses = {}
    for weight in (0, 1):
        learner = built("taml", "omniglot", form=form, weight=weight, step_size=10.0, steps=1)
        with torch.no_grad():
            learner.columns[:, 0] += 1
        loss = learner.loss(Episodes(support, query, x), torch.zeros(0)).sum()
        (losses[weight],) = torch.autograd.grad(loss, learner.columns)
    pull = (losses[1] - losses[0]).sum(0)
    assert pull[0] > 0 > pull[1]


def test_tamls_entropy_form_is_refused_on_curves():
    with pytest.raises(FewsightError, match="for classes, not curves"):
        built("taml", form="entropy")
