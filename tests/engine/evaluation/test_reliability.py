import numpy as np

import engine
from engine.evaluation.reliability import reliability
from engine.leaderboard.measuring import measure


def test_the_bayes_reference_lies_on_the_diagonal():
    found = reliability(engine.load("sine-line/bayes", device="cpu"), shots=10)
    np.testing.assert_allclose(found.observed, found.nominal, atol=0.04)


def test_bands_that_are_too_wide_lie_above_the_diagonal():
    model = engine.load("sine-line/maml", device="cpu")
    model.learner.laplace.calibration.stretch *= 3
    found = reliability(model, tasks=50)
    assert found.observed[found.nominal.index(0.5)] > 0.8


def test_results_store_the_diagram_beside_the_scores():
    rows = [result.rows[0] for result in measure(["gp-rbf/maml"], tasks=4, device="cpu")]
    assert {row.family for row in rows} == {"gp-rbf", "gp-matern", "gp-periodic"}
    for row in rows:
        at_95 = row.reliability.observed[row.reliability.nominal.index(0.95)]
        assert abs(at_95 - row.scores["coverage"].mean) < 1e-3
        assert row.scores["crps"].mean > 0
