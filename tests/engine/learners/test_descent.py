"""The shared inner loop, and meta-gradients through it."""

import weakref

import higher
import pytest
import torch
from torch import nn

from engine.learners.gradient.descent import adam
from engine.learners.gradient.safeguards import settle_step_sizes
from engine.recipes.schema import Recipe, Train
from engine.tasks.episode import EpisodeSpec, tree_map
from engine.tasks.family import stream
from engine.training.step import MetaStep

TASKS = 3


def prepared(name, **options):
    learner = Recipe(family="sinusoid", learner=name, options=options).build().double()
    episodes = learner.family.episodes(TASKS, EpisodeSpec.fixed(4, 5), stream("descent"))
    episodes = tree_map(lambda t: t.double() if t.is_floating_point() else t, episodes)
    return MetaStep(learner, Train(tasks=TASKS)), (episodes, torch.zeros(TASKS, 1, 0))


@pytest.mark.parametrize(("line_search", "step_size"), [(False, 0.001), (True, 0.001), (True, 0.5)])
def test_mamls_meta_gradient_matches_finite_differences(line_search, step_size):
    step, batch = prepared("maml", steps=3, line_search=line_search, step_size=step_size)
    weights = step.start().weights
    slope = step.gradient(weights, batch).grad
    for direction in torch.randn(3, len(weights), generator=stream(0)).double():
        above, below = (step.gradient(weights + h * direction, batch).loss for h in (1e-7, -1e-7))
        assert float(slope @ direction) == pytest.approx(float(above - below) / 2e-7, rel=1e-4)


@pytest.mark.parametrize("name", ["maml", "fomaml"])
def test_meta_gradients_match_higher(name):
    network = {"hidden": (8,), "activation": "relu", "context": 0}
    step, batch = prepared(name, network=network, steps=3, learn_step_sizes=False)
    ours = step.unpack(step.gradient(step.start().weights, batch).grad)

    model = nn.Sequential(nn.Linear(1, 8), nn.ReLU(), nn.Linear(8, 1)).double()
    layers = {"layer0": model[0], "head": model[2]}
    initial = step.learner.network.initial
    for key, layer in layers.items():
        layer.load_state_dict(
            {"weight": initial[f"{key}_weight"].T, "bias": initial[f"{key}_bias"][0]}
        )
    inner = torch.optim.SGD(model.parameters(), lr=float(step.learner.rates()["head_bias"]))
    first_order = None if name == "maml" else lambda slopes: [s.detach() for s in slopes]
    support, query, _ = batch[0]
    for task in range(TASKS):
        with higher.innerloop_ctx(model, inner, copy_initial_weights=False) as (fast, optimiser):
            for _ in range(3):
                loss = nn.functional.mse_loss(fast(support.x[task]), support.y[task])
                optimiser.step(loss, grad_callback=first_order)
            (nn.functional.mse_loss(fast(query.x[task]), query.y[task]) / TASKS).backward()
    for key, layer in layers.items():
        torch.testing.assert_close(ours[f"network.initial.{key}_weight"], layer.weight.grad.T)
        torch.testing.assert_close(ours[f"network.initial.{key}_bias"][0], layer.bias.grad)


def parabola_path(rate, steps=5, **options):
    """Steps on (w − 3)² + 1 from zero, by a learner that has finished training."""
    learner = Recipe(family="sinusoid", learner="maml", options=options).build().eval()
    with torch.no_grad():
        path = learner.descent(
            lambda weights: ((weights["w"] - 3).square() + 1).sum(1),
            {"w": torch.zeros(1, 1).double()},
            learner.rule({"w": torch.tensor(rate).double()}),
            steps,
        )
        return [float(weights["w"]) for weights in path]


def test_the_line_search_leaves_a_safe_step_as_it_is():
    assert parabola_path(0.1, line_search=True) == pytest.approx(parabola_path(0.1))


def test_the_line_search_stops_a_diverging_step_at_the_minimum():
    assert abs(parabola_path(5.0, safety_net=False)[-1]) > 1e4
    assert parabola_path(5.0, line_search=True) == pytest.approx([3] * 5, abs=0.05)


def test_the_line_search_refuses_a_step_that_leads_uphill():
    assert parabola_path(-0.25, line_search=True) == pytest.approx([0] * 5, abs=0.01)


def test_the_safety_net_leaves_even_an_overshooting_step_as_it_is():
    assert parabola_path(0.9) == parabola_path(0.9, safety_net=False)
    assert parabola_path(0.9)[0] == pytest.approx(5.4)


def test_the_safety_net_halves_a_diverging_step_until_it_is_safe_and_keeps_it_so():
    assert parabola_path(5.0) == parabola_path(5 / 8, safety_net=False)
    assert parabola_path(1.05, 200)[-1] == pytest.approx(3)  # it diverges only slowly


@torch.no_grad()
@pytest.mark.parametrize("name", ["maml", "platipus"])
def test_the_safety_net_says_where_it_acted_and_is_absent_in_training(name):
    step, (episodes, _) = prepared(name, step_size=0.002)
    learner, support = step.learner.eval(), episodes.support
    wild = support._replace(x=support.x * torch.tensor([1, 40, 1])[:, None, None])
    answer = learner.answer(wild)
    assert learner.safety_net_acted(wild).tolist() == [False, True, False]
    assert answer.outputs(wild.x).abs().max() < 1000
    assert not learner.train().answer(wild).outputs(wild.x)[1].abs().max() < 1e6


@pytest.mark.parametrize(("step_size", "shrinks"), [(0.0005, False), (0.02, True)])
@torch.no_grad()
def test_step_sizes_shrink_only_if_five_shot_tasks_would_lean_on_the_net(step_size, shrinks):
    learner = prepared("maml", step_size=step_size)[0].learner.float().eval()
    validation, test = (
        learner.family.episodes(300, EpisodeSpec.fixed(5, 1), stream(n)) for n in (0, 1)
    )
    settle_step_sizes(learner, validation)
    assert (learner.rates()["head_bias"] < 0.99 * step_size) == shrinks
    acted = learner.safety_net_acted(test.support)
    assert acted.float().mean() < 0.02


def test_training_finds_its_way_back_from_steps_that_overflow():
    step, batch = prepared("maml", step_size=3.0, steps=10)
    state = step.start()
    for _ in range(80):
        state = step(state, batch)
    assert 0 < state.skipped < 80
    assert step.gradient(state.weights, batch).grad.isfinite().all()


def test_adams_rule_agrees_with_pytorchs():
    ours = {"w": torch.randn(2, 3, 1, generator=stream(0)).double()}
    theirs, rule = ours["w"].clone().requires_grad_(), adam({"w": torch.tensor(0.1).double()})
    optimiser = torch.optim.Adam([theirs], lr=0.1)
    for _ in range(5):
        ours = {"w": ours["w"] - rule(ours, None, {"w": ours["w"] ** 3})["w"]}
        theirs.grad = theirs.detach() ** 3
        optimiser.step()
    torch.testing.assert_close(ours["w"], theirs.detach())


def test_predicting_keeps_no_earlier_step_alive():
    step, (episodes, draws) = prepared("maml")
    with torch.no_grad():
        seen = [
            weakref.ref(predictor.weights["head_weight"])
            for predictor in step.learner.adapt(episodes.support, 30, draws)
        ]
        last = step.learner.answer(episodes.support, 30)
    assert all(reference() is None for reference in seen[1:-2])
    assert last.weights["head_weight"].grad_fn is None
