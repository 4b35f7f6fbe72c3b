import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import engine
from engine.cli import app
from engine.data import available
from engine.evaluation.benchmarks import benchmark_named, published_for
from engine.evaluation.evaluate import evaluate
from engine.evaluation.reliability import Reliability
from engine.leaderboard import results, timing
from engine.leaderboard.entries import entries
from engine.leaderboard.measuring import measure, planned, unscored
from engine.leaderboard.seeds import folder_of
from engine.models import store
from engine.paths import SHIPPED
from engine.recipes import recipe_for
from engine.tasks import FAMILIES
from engine.training.run import train

CPU = torch.device("cpu")


def measured(name, tasks, only="5-shot", **options):
    (result,) = measure([name], tasks=tasks, only=only, device="cpu", **options)
    return result


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", "--workers", "1", "--device", "cpu", *arguments])


def test_packing_keeps_its_stated_precision_and_what_is_not_finite():
    values = torch.randn(500, generator=torch.Generator().manual_seed(0)).mul(8).exp()
    for bits in (results.ROUGH, results.FINE):
        found = results.unpack(results.pack(values, bits))
        np.testing.assert_allclose(found, values, rtol=2.0 ** -(bits + 1))
    odd = torch.tensor([torch.nan, -torch.nan, torch.inf, -torch.inf, 0.0])
    np.testing.assert_array_equal(results.unpack(results.pack(odd, results.ROUGH)), odd)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("sine-line/maml", "sine-line, 5-shot"),
        ("circles/maml", "circles, 10 points"),
        ("gp-rbf/maml", "gp-matern, 3 to 46 shots"),
    ],
)
def test_a_row_holds_what_plain_scoring_gives_at_each_step(name, key):
    model, (row,) = engine.load(name, device="cpu"), measured(name, 250, key).rows
    benchmark = benchmark_named(model.family, key)
    final = evaluate(model.learner, benchmark.episodes(250), device=CPU).by_metric[row.metric]
    early = evaluate(model.learner, benchmark.episodes(250), steps=2, device=CPU).by_metric[
        row.metric
    ]
    np.testing.assert_allclose(results.unpack(row.episodes[row.metric]), final, rtol=0.02)
    assert row.scores[row.metric].mean == pytest.approx(float(final.mean()), rel=1e-3)
    blocks = results.unpack(row.by_step[2].blocks)
    np.testing.assert_allclose(blocks, early.view(5, 50).mean(1), rtol=1e-3)
    lone = evaluate(model.learner, [benchmark.episode(217)], device=CPU).by_metric[row.metric]
    assert float(lone) == pytest.approx(float(final[217]), rel=0.01)


def test_worker_processes_measure_the_same():
    alone, shared = (measured("amplitude/maml", 210, workers=count).rows[0] for count in (1, 2))
    assert (alone.episodes, alone.scores) == (shared.episodes, shared.scores)


def test_class_calibration_weighs_each_bin_by_its_queries():
    bins = torch.zeros(2, 10, 3)
    bins[0, 9], bins[1, 9] = torch.tensor([1, 0.9, 0.9]), torch.tensor([0.5, 0.45, 0.45])
    bins[1, 6] = torch.tensor([0.5, 0.3, 0.1])
    found = Reliability.of_classes(bins)
    assert (found.nominal, found.observed) == ((0.6, 0.9), (0.2, 0.9))
    assert found.error == pytest.approx(0.25 * 0.4)


def test_saving_adds_rows_keeps_the_fuller_one_and_drops_those_of_other_weights(home):
    name = "amplitude/maml"
    path = results.result_path(name, shipped=False)
    for tasks, only in ((20, "5-shot"), (4, "5-shot"), (4, "1-shot")):
        results.save(measured(name, tasks, only))
    saved = {row.benchmark: row.tasks for row in results.Result.read(path).rows}
    assert saved == {"5-shot": 20, "1-shot": 4}
    results.save(measured(name, 4, "10-shot").changed(digest="other"))
    assert [row.benchmark for row in results.Result.read(path).rows] == ["10-shot"]


def test_a_stale_or_damaged_result_is_not_shown(home):
    card = store.cards()["amplitude/maml"]
    assert not results.current_result(card.changed(key="0" * 64)).rows
    results.write_atomically(results.result_path(card.name, shipped=False), b"{")
    assert results.current_result(card).digest == card.digest


def test_a_users_model_meets_the_usual_tasks_and_gets_a_row_and_a_time(home):
    recipe = recipe_for("sinusoid/bayes").changed(variant="tall", ranges={"amplitude": (4, 9)})
    train(recipe, device=CPU)
    assert planned([recipe.name])[0][0].family is FAMILIES["sinusoid"]
    assert bench(recipe.name, "--tasks", "4", "--only", "1-shot").exit_code == 0
    again = (recipe.name, "--reuse", "--only", "1-shot", "--tasks")
    assert "current" in bench(*again, "4").stdout
    assert "mse" in bench(*again, "5").stdout
    assert bench(recipe.name, "--times", "--only", "1-shot").exit_code == 0
    card, key = store.cards()[recipe.name], "sinusoid, 1-shot"
    assert [row.key for row in results.current_result(card).rows] == [key]
    assert timing.fullest([card], key).of(card, key) > 0
    assert timing.fullest([card], key).of(card.changed(key="0" * 64), key) is None


def test_bench_trains_other_seeds_out_of_sight_and_keeps_the_first_ones_weights(home):
    recipe = recipe_for("rings/protonet").with_training(iterations=20).changed(variant="brief")
    train(recipe, device=CPU)
    before = store.cards()
    assert bench(recipe.name, "--seeds", "2").exit_code == 0
    assert store.cards() == before
    (entry,) = entries([before[recipe.name]])["rings, 5-way 1-shot"]
    other = measured(str(folder_of(recipe.changed(seed=1))), None, "5-way 1-shot").rows[0]
    means = [row.scores["accuracy"].mean for row in (entry.row, other)]
    assert means[0] != means[1]
    assert entry.score("accuracy").mean == pytest.approx(np.mean(means), abs=1e-4)


def test_a_users_own_rows_do_not_stand_in_for_shipped_ones(home):
    recipe = recipe_for("rings/protonet").with_training(iterations=2).changed(variant="brief")
    train(recipe, device=CPU)
    assert bench(recipe.name, "--tasks", "50", "--only", "5-way 1-shot").exit_code == 0
    asked = [recipe.name], 50, "5-way 1-shot", False
    assert (unscored(*asked), unscored(*asked, shipped=True)) == ([], [recipe.name])


def test_times_from_another_machine_are_replaced_not_joined(home, monkeypatch):
    timing.refresh(planned(["amplitude/maml"], "1-shot"))
    monkeypatch.setattr(timing, "hardware", lambda device: "another")
    assert set(timing.refresh(planned(["amplitude/np"], "1-shot")).models) == {"amplitude/np"}


def test_the_published_protocols_have_the_papers_sizes():
    assert {one.tasks for one in published_for(FAMILIES["gp-rbf"])} == {48_000}
    assert all(one.shape.queries == one.shape.shots for one in published_for(FAMILIES["omniglot"]))
    assert measured("sinusoid/bayes", None, "", published=True).rows[0].tasks == 600


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sinusoid/maml", "--only", "7-shot"], "Choose from: sinusoid, 5-shot"),
        (["amplitude", "--published"], "no published benchmark"),
        (["sinusoid/maml", "--seeds", "3", "--tasks", "9"], "--seeds takes none of"),
        (["sinusoid/nobody"], "No model is called"),
    ],
)
def test_bench_names_what_it_cannot_do(home, arguments, cause):
    result = bench(*arguments)
    assert result.exit_code == 1
    assert cause in result.output


def test_the_shipped_results_stay_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*/*/result.json")) < 6.5e6


@pytest.mark.parametrize(
    "family", [n for n, f in FAMILIES.items() if not f.trained_on and f.kind != "control"]
)
def test_a_shipped_rows_episodes_are_the_ones_that_are_drawn_today(family):
    model = engine.load(f"{family}/finetune", device="cpu")
    if model.family.kind == "image" and not available(model.family.data_set):
        pytest.skip(f"{family} is not imported")
    row = results.Result.read(results.result_path(model.name, shipped=True)).rows[0]
    count = 3 if model.family.kind == "image" else 20
    now = evaluate(
        model.learner, benchmark_named(model.family, row.key).episodes(count), device=CPU
    ).by_metric
    assert row.data == model.family.fingerprint()
    stored = results.unpack(row.episodes[row.metric])[:count]
    assert np.median(np.abs(now[row.metric].numpy() / stored - 1)) < 0.03


def test_benching_everything_passes_over_locomotion_without_mujoco(monkeypatch):
    some = [store.locate(name) for name in ("bandit/greedy", "cheetah-direction/maml")]
    monkeypatch.setattr(store, "folders", lambda: some)
    monkeypatch.setattr("engine.tasks.control.bodies.installed", lambda: False)
    result = bench("--tasks", "50")
    assert result.exit_code == 0
    assert "Skipped cheetah-direction/maml: It needs MuJoCo" in result.stderr
    assert "bandit/greedy" in result.stdout


@pytest.mark.parametrize("pattern", ["*.safetensors", "card.json"])
def test_benching_a_family_names_a_damaged_model_and_scores_the_others(home, pattern):
    folder = store.user_models() / "bandit/rl2@mine"
    card, state = store.read(store.locate("bandit/rl2"))
    store.write(folder, card.changed(recipe=card.recipe.changed(variant="mine")), state)
    (path,) = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:50])
    result = bench("bandit", "--tasks", "50")
    assert result.exit_code == 0 and f"Skipped bandit/rl2@mine: {path} is damaged" in result.stderr
    assert "bandit/rl2 " in result.stdout and "@mine" not in result.stdout


def test_shipping_a_familys_results_leaves_out_the_users_own_models(home, monkeypatch):
    train(recipe_for("bandit/greedy").changed(variant="mine"))
    saved = []
    monkeypatch.setattr(results, "save", lambda result, ship: saved.append(result.model))
    assert bench("bandit", "--tasks", "50", "--ship").exit_code == 0
    assert "bandit/greedy" in saved and "bandit/greedy@mine" not in saved
    assert "--ship takes shipped models" in bench("bandit/greedy@mine", "--ship").stderr


def test_readers_share_one_copy_of_a_result_until_its_file_changes(tmp_path):
    path = tmp_path / "result.json"
    path.write_bytes(results.Result(model="a/b", digest="1", rows=()).encoded())
    assert results.Result.read(path) is results.Result.read(path)
    path.write_bytes(results.Result(model="a/b", digest="2", rows=()).encoded())
    assert results.Result.read(path).digest == "2"
