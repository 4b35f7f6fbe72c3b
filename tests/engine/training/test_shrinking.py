import pytest

import engine
from engine.errors import FewsightError
from engine.evaluation.benchmarks import benchmarks
from engine.evaluation.evaluate import evaluate
from engine.training.shrinking import FACTOR, shrink_step_sizes


def test_step_sizes_that_overshoot_are_shrunk_to_a_better_accuracy():
    learner = engine.load("clusters/maml").learner.without_safety_net()
    episodes = benchmarks(learner.family)[0].batch(0, 50, "validation")
    for log_rate in learner.log_rates.values():
        log_rate += 2
    before = {name: float(rate) for name, rate in learner.rates().items()}
    overshooting = evaluate(learner, [episodes], detail="headline").headline.mean()
    shrink_step_sizes(learner, episodes)
    assert evaluate(learner, [episodes], detail="headline").headline.mean() > overshooting + 0.02
    ratios = [float(rate) / before[name] for name, rate in learner.rates().items()]
    assert ratios == pytest.approx([ratios[0]] * len(ratios)) and ratios[0] <= FACTOR + 1e-6


def test_a_learner_with_no_accuracy_is_refused():
    learner = engine.load("sinusoid/maml").learner
    with pytest.raises(FewsightError, match="Only a classifier"):
        shrink_step_sizes(learner, benchmarks(learner.family)[0].batch(0, 2, "validation"))
