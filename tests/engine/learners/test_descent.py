"""The shared inner loop, and meta-gradients through it."""

import weakref

import higher
import pytest
import torch
from torch import nn

from engine.learners.gradient.descent import descend
from engine.recipes.schema import Recipe, Train
from engine.tasks.episode import Shape, each
from engine.tasks.family import stream
from engine.training.step import MetaStep

TASKS = 3


def prepared(name, **options):
    learner = Recipe(family="sinusoid", learner=name, options=options).build().double()
    episodes = learner.family.episodes(TASKS, Shape.fixed(4, 5), stream("descent"))
    episodes = each(lambda t: t.double() if t.is_floating_point() else t, episodes)
    return MetaStep(learner, Train(tasks=TASKS)), (episodes, torch.zeros(TASKS, 1, 0))


@pytest.mark.parametrize(("guarded", "step_size"), [(False, 0.001), (True, 0.001), (True, 0.5)])
def test_mamls_meta_gradient_matches_finite_differences(guarded, step_size):
    step, batch = prepared("maml", steps=3, guarded=guarded, step_size=step_size)
    weights = step.start().weights
    slope = step.gradient(weights, batch).slope
    for direction in torch.randn(3, len(weights), generator=stream(0)).double():
        above, below = (step.gradient(weights + h * direction, batch).loss for h in (1e-7, -1e-7))
        assert float(slope @ direction) == pytest.approx(float(above - below) / 2e-7, rel=1e-4)


@pytest.mark.parametrize("name", ["maml", "fomaml"])
def test_meta_gradients_match_higher(name):
    network = {"hidden": (8,), "activation": "relu", "context": 0}
    step, batch = prepared(name, network=network, steps=3, guarded=False, learn_step_sizes=False)
    ours = step.unpack(step.gradient(step.start().weights, batch).slope)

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


def parabola_path(rate, guarded):
    """Five steps on (w − 3)² + 1 from zero."""
    steps = descend(
        lambda weights: ((weights["w"] - 3).square() + 1).sum(1),
        {"w": torch.zeros(1, 1).double()},
        {"w": torch.tensor(rate)},
        second_order=False,
        guarded=guarded,
    )
    return [float(next(steps)["w"]) for _ in range(5)]


def test_the_guard_leaves_a_safe_step_as_it_is():
    assert parabola_path(0.1, guarded=True) == pytest.approx(parabola_path(0.1, guarded=False))


def test_the_guard_stops_a_diverging_step_at_the_minimum():
    assert abs(parabola_path(5.0, guarded=False)[-1]) > 1e4
    assert parabola_path(5.0, guarded=True) == pytest.approx([3] * 5, abs=0.05)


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
