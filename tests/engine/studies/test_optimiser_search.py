import pytest
import torch

from engine.learners.gradient.descent import gradients
from engine.learners.gradient.safeguards import with_line_search
from engine.models.model import Model
from engine.studies.helpers import drawn, mean_error, scored
from engine.studies.optimisers import best_first, candidates, lbfgs
from engine.tasks.family import stream
from engine.tasks.linear import SINUSOID


def shipped(name):
    return Model.load(f"sinusoid/{name}", device="cpu").learner


def test_lbfgs_solves_each_tasks_own_ill_conditioned_least_squares():
    generator = stream()
    matrix = torch.randn(3, 20, 5, generator=generator).double() * torch.logspace(0, -2, 5)
    target = torch.randn(3, 20, 1, generator=generator).double()

    def objective(weights):
        return (matrix @ weights["w"] - target).square().mean((1, 2))

    weights = {"w": torch.zeros(3, 5, 1).double()}
    rule = with_line_search(lbfgs(), objective, second_order=False)
    for _ in range(60):
        step = rule(weights, *gradients(objective, weights, second_order=False))
        weights = {"w": weights["w"] - step["w"]}
    exact = torch.linalg.lstsq(matrix, target).solution
    torch.testing.assert_close(weights["w"], exact, rtol=1e-3, atol=1e-3)


def test_the_search_finds_an_optimiser_far_better_than_the_shipped_ones():
    best = best_first(shipped("scratch"), drawn(SINUSOID, 50, 6, "validation"), (10, 100))[0]
    assert (best.optimiser, best.steps) == ("L-BFGS", 100)
    test = drawn(SINUSOID, 50, 10)
    others = [mean_error(scored(shipped(name), test, 100)) for name in ("scratch", "scratch-adam")]
    assert mean_error(scored(best.learner, test, 100)) < min(others) / 3


@pytest.mark.parametrize(("name", "count"), [("maml", 1), ("finetune", 5), ("scratch", 5)])
def test_only_baselines_change_their_rule_and_all_keep_their_start(name, count):
    learner, test = shipped(name), drawn(SINUSOID, 5, 4)
    found = [scored(candidate, test, 0) for _, candidate in candidates(learner)]
    assert len(found) == count
    assert all(torch.equal(errors, scored(learner, test, 0)) for errors in found)
