"""The meta-step, however it is run."""

import os
import shutil
import subprocess
import sys

import pytest
import torch

from engine.recipes import recipe_for
from engine.recipes.schema import Recipe, Train
from engine.training import lowering
from engine.training.batches import Batches
from engine.training.step import MetaStep
from engine.training.stepper import build_stepper, choose_mode

CPU = torch.device("cpu")


def prepared(**settings):
    options = {"steps": 1, "network": {"hidden": (8, 8), "context": 0}}
    learner = Recipe(family="sinusoid", learner="maml", options=options).build()
    stage = Train(**{"tasks": 6, "iterations": 5} | settings)
    return MetaStep(learner, stage), list(Batches(learner, stage, (0, 0), CPU).block(0))


def trained(step, batches, mode):
    state = step.start()
    stepper = build_stepper(step, mode, state, batches[0])
    for batch in batches:
        state = stepper(state, batch)
    return state


def test_the_update_is_torchs_adam_after_clipping():
    step, batches = prepared(schedule="constant", clip=0.5)
    weights = step.start().weights.requires_grad_()
    adam = torch.optim.Adam([weights], lr=step.stage.learning_rate)
    for batch in batches:
        weights.grad = step.gradient(weights, batch).grad
        assert torch.nn.utils.clip_grad_norm_(weights, 0.5) > 0.5
        adam.step()
    torch.testing.assert_close(trained(step, batches, "eager").weights, weights.detach())


def test_chunks_add_up_to_the_whole_batch():
    (whole, batches), (chunked, _) = prepared(), prepared(chunk=4)
    weights = whole.start().weights
    torch.testing.assert_close(
        chunked.gradient(weights, batches[0]), whole.gradient(weights, batches[0])
    )


def test_a_diverged_batch_is_counted_and_leaves_the_weights_finite():
    step, batches = prepared()
    batches[2][0].query.y[0] = torch.inf
    state = trained(step, batches, "eager")
    assert all(tensor.isfinite().all() for tensor in state) and state.skipped == 1


@pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler")
def test_the_compiled_step_equals_the_eager_one(caplog, monkeypatch):
    monkeypatch.setattr(lowering, "LARGE_PRODUCT", 0)  # so that oneDNN takes part
    step, batches = prepared()
    native = trained(step, batches, "compiled")
    assert "without compiling" not in caplog.text
    torch.testing.assert_close(native, trained(step, batches, "eager"), atol=1e-5, rtol=1e-3)


def test_a_machine_with_no_compiler_trains_eagerly(tmp_path):
    script = (
        "from tests.engine.training.test_step import *\n"
        "step, batches = prepared()\n"
        "a, b = (trained(step, batches, mode).weights for mode in ('compiled', 'eager'))\n"
        "assert torch.equal(a, b)"
    )
    environment = os.environ | {
        "CXX": str(tmp_path / "none"),
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path),
    }
    run = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "Training without compiling" in run.stderr


def test_only_long_runs_are_compiled():
    assert choose_mode(prepared(iterations=1000)[0], CPU) == "eager"
    assert choose_mode(prepared(iterations=70_000)[0], CPU) == "compiled"


def test_a_batch_depends_on_its_iteration_alone():
    recipe = recipe_for("sine-line/np")
    batches = Batches(recipe.build(), recipe.stages[0], (0, 0), CPU)
    first, second = list(batches.block(0)), list(batches.block(batches.block_size))
    torch.testing.assert_close(next(batches.block(3)), first[3], atol=0, rtol=0)
    assert not torch.equal(first[0][0].task, second[0][0].task)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="it needs oneDNN")
@pytest.mark.parametrize("turned", [False, True])
def test_onednn_is_never_given_a_matrix_with_gaps(monkeypatch, turned):
    usual, dense = torch.ops.mkldnn._linear_pointwise, []

    def watched(inputs, weight, *rest):
        dense.append(weight.is_contiguous() or weight.mT.is_contiguous())
        return usual(inputs, weight, *rest)

    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", watched)
    left, sliced = torch.randn(500, 100), torch.randn(100, 150)[:, :100]
    right = sliced.mT if turned else sliced
    found = lowering.LOWERINGS[torch.ops.aten.mm.default](left, right)
    assert dense == [True]
    torch.testing.assert_close(found, left @ right, atol=1e-4, rtol=1e-4)
