"""A GPU gives the CPU's results. These tests skip on a machine without CUDA."""

import copy

import pytest
import torch

from engine import FewsightError, load
from engine.evaluation.benchmarks import benchmarks
from engine.evaluation.evaluate import evaluate
from engine.evaluation.metrics import headline
from engine.models import store
from engine.recipes import SHIPPED_RECIPES, recipe_for
from engine.recipes.schema import Train
from engine.tasks.episode import tree_map
from engine.training.batches import Batches
from engine.training.run import train
from engine.training.step import MetaStep
from engine.training.stepper import build_stepper

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CPU, GPU = torch.device("cpu"), torch.device("cuda")
TRAINED = [
    name
    for name, recipe in SHIPPED_RECIPES.items()
    if recipe.family in ("sine-line", "omniglot")
    and any(isinstance(s, Train) for s in recipe.stages)
]
SCORED = [name for name in store.cards() if name.startswith(("sine-line", "clusters", "omniglot"))]


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def need_data(family):
    try:
        family.fingerprint()
    except FewsightError as error:
        pytest.skip(str(error))


def small_step(name):
    recipe = recipe_for(name)
    need_data(recipe.tasks())
    stage = next(stage for stage in recipe.stages if isinstance(stage, Train))
    return MetaStep(recipe.build().train(), stage.changed(tasks=1, precision="float32"))


@pytest.mark.parametrize("name", TRAINED)
def test_a_cuda_graph_gives_the_cpus_meta_gradient_without_waiting_for_the_gpu(name):
    on_cpu = small_step(name)
    on_gpu = MetaStep(copy.deepcopy(on_cpu.learner).to(GPU), on_cpu.stage)
    batches = Batches(on_gpu.learner, on_gpu.stage, (0, 0), GPU)
    stepper = build_stepper(on_gpu, "graphed", on_gpu.start(), next(batches.block(0)))
    torch.cuda.set_sync_debug_mode("error")
    try:
        batch = next(batches.block(batches.block_size))
        state = stepper(on_gpu.start(), batch)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    expected = on_cpu(on_cpu.start(), tree_map(torch.Tensor.cpu, batch)).momentum
    assert (state.momentum.cpu() - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("name", SCORED)
def test_a_model_scores_the_same_on_both_devices(name):
    scores = []
    for device in (CPU, GPU):
        model = load(name, device=device.type)
        need_data(model.family)
        episodes = benchmarks(model.family)[0].episodes(20, "validation")
        scores.append(
            evaluate(model.learner, episodes, device=device)
            .by_metric[headline(model.family)]
            .median()
        )
    assert float(scores[1]) == pytest.approx(float(scores[0]), rel=0.02)


def test_a_model_trained_on_the_gpu_predicts_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWSIGHT_HOME", str(tmp_path))
    recipe = recipe_for("amplitude/maml").with_training(iterations=400)
    model = load(train(recipe, device=GPU).folder, device="cpu")
    prediction = model.adapt([-1.57, 1.57], [-1.5, 1.5]).predict([1.2])
    assert prediction.mean == pytest.approx([1.4], abs=0.3)
    assert model.card.hardware == torch.cuda.get_device_name()


@pytest.mark.parametrize("name", ["navigation/maml", "bandit/rl2"])
def test_an_agent_trains_on_the_gpu_and_acts_alike_on_both_devices(name, tmp_path, monkeypatch):
    monkeypatch.setenv("FEWSIGHT_HOME", str(tmp_path))
    recipe = recipe_for(name).with_training(iterations=3)
    folder = train(recipe.changed(stages=recipe.stages[:1]), device=GPU).folder
    goal = [0.3] * len(recipe.tasks().parameters)
    on_cpu, on_gpu = (
        load(folder, device=d).practise(goal, 0, rollouts=50) for d in ("cpu", "cuda")
    )
    assert on_gpu.returns == pytest.approx(on_cpu.returns, rel=0.02)
