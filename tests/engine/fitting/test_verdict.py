import numpy as np
import pandas as pd
import pytest

import engine
from engine.fitting import comparison, folds, plan, verdict
from engine.fitting.comparison import FoldResult, Scores, choose
from engine.fitting.plan import METHODS, Plan
from engine.tasks.columns import Column

X = np.linspace(0, 1, 12)
SMOOTH = np.exp(-0.5 * ((X[:, None] - X) / 0.25) ** 2)
KINDS = {
    "related": lambda r: r.normal(0, 3) * np.sin(9 * X) + r.normal(0, 0.1, 12),
    "identical": lambda r: np.sin(6 * X) + r.normal(0, 0.1, 12),
    "unrelated": lambda r: r.multivariate_normal(0 * X, SMOOTH) + r.normal(0, 0.1, 12),
    "noise": lambda r: r.normal(size=12),
}


@pytest.fixture
def without_networks(monkeypatch):
    """One fold and the closed-form methods, which carry these verdicts at a tenth of the cost."""
    cheap = {"PLAIN": plan.PLAIN[:3], "META": ("ebgp",), "METHODS": (*plan.PLAIN[:3], "ebgp")}
    for module in (comparison, verdict):
        for name in cheap.keys() & vars(module):
            monkeypatch.setattr(module, name, cheap[name])
    monkeypatch.setattr(folds, "ENOUGH_HELD_OUT", 1)


@pytest.mark.parametrize(
    ("kind", "tasks", "outcome"),
    [
        ("related", 150, "helps"),
        ("identical", 150, "no benefit"),
        ("unrelated", 150, "no benefit"),
        ("noise", 150, "no benefit"),
        ("related", 8, "too few tasks to tell"),
    ],
)
def test_the_verdict_fits_what_the_tasks_share(without_networks, kind, tasks, outcome):
    random = np.random.default_rng(0)
    table = pd.DataFrame([KINDS[kind](random) for _ in range(tasks)], columns=X)
    assert engine.fit(table).verdict.outcome == outcome


def errors(**methods):
    return {method: np.array(methods.get(method, [9.0] * 4)) for method in METHODS}


def test_a_network_replaces_the_gp_only_when_it_is_clearly_better():
    assert choose(errors(ebgp=[4, 4, 4, 4], maml=[1, 6, 1, 7])) == ("ebgp", "ebgp")
    assert choose(errors(ebgp=[4, 4, 4, 4], maml=[2, 3, 2, 3])) == ("maml", "maml")
    assert choose(errors(ebgp=[4, 4, 4, 4], offset=[4, 4, 4, 4.1])) == ("ebgp", "offset")
    assert choose(errors(pooled=[4, 4, 4, 4.1], finetune=[4, 4, 4, 4])) == ("ebgp", "pooled")


def judged(chosen, **methods):
    def scores(by_shots):
        squared = np.square(by_shots)
        return Scores(np.full(20, squared[0]), np.ones(20), np.tile(squared, (20, 1)))

    found = {method: scores(methods.get(method, [9, 9, 9])) for method in METHODS}
    trials = [FoldResult(None, np.arange(20), {}, found, chosen, chosen)]
    return verdict.judge(trials, Plan(), [3, 5, 8], Column(name="y"))


def test_the_recommendation_is_validations_choice_even_if_another_scores_better():
    result = judged("ebgp", ebgp=[2, 1, 1], maml=[1, 1, 1], offset=[4, 3, 1])
    assert (result.method, result.rival, result.gain.value) == ("ebgp", "offset", 0.5)
    assert result.labels_needed == 6.5
    assert "saves about 3.5 labels" in " ".join(result.details)


def test_a_rival_that_never_catches_up_is_said_not_to():
    assert "saves more than 5 labels" in " ".join(judged("ebgp", ebgp=[2, 1, 1]).details)


def test_a_gain_between_two_negligible_errors_is_no_benefit():
    assert judged("ebgp", ebgp=[1e-6] * 3, pooled=[4e-6] * 3).outcome == "no benefit"
