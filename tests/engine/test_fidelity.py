"""The shipped models of curves and of the plane are their methods, and as good as was asked."""

import pytest
import torch

import engine
from dashboard.views.curves.scene import CurvesScene
from engine.evaluation.benchmarks import Benchmark
from engine.evaluation.evaluate import chunks_for
from engine.evaluation.latent import LatentView
from engine.leaderboard.results import current_result
from engine.models.card import CARD, Card
from engine.paths import SHIPPED
from engine.recipes import SHIPPED_RECIPES, processes
from engine.tasks.episode import EpisodeSpec, Examples
from engine.tasks.family import stream

RECIPES = {n: r for n, r in SHIPPED_RECIPES.items() if r.tasks().kind in ("curve", "plane")}
WITH_NET = [name for name, recipe in RECIPES.items() if recipe.options.get("safety_net")]


def loaded(name):
    return engine.load(name, device="cpu").learner


def measured(name, benchmark, metric):
    rows = {row.key: row for row in current_result(Card.read(SHIPPED / name / CARD)).rows}
    return rows[f"{name.split('/')[0]}, {benchmark}"].scores[metric].mean


def tasks_of(learner, shots, tasks):
    shape = EpisodeSpec.fixed(shots, 30, ways=2 if learner.family.name == "circles" else 5)
    return Benchmark(learner.family, f"{shots}-shot", shape).batch(0, tasks)


@pytest.mark.parametrize("name", RECIPES)
def test_a_model_starts_from_random_weights_and_adapts_by_the_rule_that_is_shown(name):
    recipe = RECIPES[name]
    assert recipe.start_from is None or recipe.learner == "maml-constant"  # a control
    assert recipe.build().departures == []


@pytest.mark.parametrize("name", WITH_NET)
@torch.no_grad()
def test_the_safety_net_acts_on_under_one_percent_of_five_shot_episodes(name):
    learner = loaded(name)
    costly = learner.bulky or learner.draw_size
    acted = [
        learner.safety_net_acted(support)
        for support, *_ in chunks_for(learner, tasks_of(learner, 5, 300 if costly else 1000))
    ]
    assert torch.cat(acted).float().mean() < 0.01


@pytest.mark.parametrize(
    ("name", "most"), [("maml", 0.03), ("maml@paper", 0.45), ("cavia", 0.01), ("np", 0.03)]
)
def test_the_five_shot_error_on_sine_waves(name, most):
    assert measured(f"sinusoid/{name}", "5-shot", "mse") <= most
    assert measured(f"sinusoid/{name}", "5-shot", "diverged") == 0


@pytest.mark.parametrize(
    ("name", "least"), [("cnp", 0.25), ("np", 0.25), ("anp", 0.9), ("convcnp", 1.2), ("tnp", 1.42)]
)
def test_the_log_likelihood_on_the_gp_benchmark(name, least):
    assert measured(f"gp-rbf/{name}", "3 to 46 shots, as published", "log_likelihood") >= least


@pytest.mark.parametrize("family", processes.ITERATIONS)
def test_a_familys_neural_processes_had_about_the_same_processor_time(family):
    cards = (Card.read(SHIPPED / family / name / CARD) for name in processes.ITERATIONS[family])
    seconds = torch.tensor([card.processor_seconds for card in cards])
    assert ((seconds / seconds.mean() - 1).abs() < 0.2).all()


@pytest.mark.parametrize("name", CurvesScene.opening().learners)
@torch.no_grad()
def test_any_first_clicks_on_the_opening_chart_get_a_sensible_answer(name):
    learner, generator = loaded(CurvesScene.opening().model_name(name)), stream("clicks")
    (left, right), (low, high) = learner.family.x_range, learner.family.y_range
    x, y = torch.rand(2, 1500, 3, 1, generator=generator)
    x, y = left + (right - left) * x, low + (high - low) * y
    clicks = torch.arange(3) <= torch.arange(1500)[:, None] % 3
    one = learner.answer(Examples(x[:, :1], y[:, :1], clicks[:, :1]))
    assert ((one.outputs(x[:, :1]) - y[:, :1]).abs() < (high - low) / 12).float().mean() >= 0.98
    grid = torch.linspace(left, right, 41).expand(1500, -1)[..., None]
    means = learner.answer(Examples(x, y, clicks)).outputs(grid)
    assert ((1.5 * low < means) & (means < 1.5 * high)).all(1).float().mean() >= 0.99


@torch.no_grad()
def test_two_points_leave_platipus_with_both_lines_and_sines():
    learner, grid = loaded("sine-line/platipus"), torch.linspace(-5, 5, 81)
    support = tasks_of(learner, 2, 200).support
    curves = learner.answer(support).sampled_outputs(grid.expand(200, -1)[..., None])[..., 0]
    for form in learner.family.forms:
        basis = form.basis(grid)
        misses = (curves - curves @ basis @ basis.pinverse()).square().mean(-1).sqrt()
        assert (misses < 0.3).float().mean() >= 0.25


@pytest.mark.parametrize("shots", [1, 5])
@torch.no_grad()
def test_the_attentive_processs_samples_spread_by_a_third_of_its_error(shots):
    learner = loaded("gp-rbf/anp")
    support, query, _ = tasks_of(learner, shots, 200)
    answer = learner.answer(support)
    error = (answer.outputs(query.x) - query.y).square().mean().sqrt()
    assert answer.samples(query.x).var(1).mean().sqrt() >= error / 3


def test_points_narrow_the_belief_about_an_amplitude():
    model = engine.load("amplitude/np", device="cpu")
    view = LatentView.of(model)
    points = [model.family.task(seed).points(5, 0) for seed in range(40)]
    widths = torch.tensor([[view.belief(x[:n], y[:n])[1] for n in (0, 1, 2, 5)] for x, y in points])
    # A point near a zero of the sine says nothing, and should leave the belief about as it was.
    assert widths[:, 1].max() < 1.15 and widths[:, -1].max() < 0.2
    assert (widths.median(0).values.diff() < 0).all()
