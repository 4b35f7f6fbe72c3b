"""The shipped models' bands mean what they say, on the test tasks of `fewsight bench`."""

import pytest

from engine.leaderboard.results import current_result
from engine.models.card import CARD, Card
from engine.paths import SHIPPED

BAYESIAN = ("np", "cnp", "anp", "convcnp", "tnp", "platipus", "llama")


def measured(name, benchmark, metric):
    rows = {row.key: row for row in current_result(Card.read(SHIPPED / name / CARD)).rows}
    return rows[f"{name.split('/')[0]}, {benchmark}"].scores[metric].mean


@pytest.mark.parametrize("family", ["sine-line", "gp-rbf"])
@pytest.mark.parametrize("learner", [*BAYESIAN, "maml", "finetune"])
def test_95_percent_intervals_cover_about_that_share(family, learner):
    low, high = (0.92, 0.98) if learner in BAYESIAN else (0.90, 0.99)
    for shots in (1, 5, 10):
        assert low <= measured(f"{family}/{learner}", f"{shots}-shot", "coverage") <= high


def test_the_transformer_is_near_the_published_one_and_below_the_ceiling():
    tnp, bayes = (
        measured(f"gp-rbf/{n}", "3 to 46 shots", "log_likelihood") for n in ("tnp", "bayes")
    )
    assert 1.35 <= tnp < bayes


def test_the_best_neural_learner_is_near_the_bayes_reference_on_sine_or_line():
    *neural, bayes = (
        measured(f"sine-line/{name}", "5-shot", "log_likelihood") for name in (*BAYESIAN, "bayes")
    )
    assert bayes - 0.1 < max(neural) < bayes
