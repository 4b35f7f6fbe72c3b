from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.evaluation.answers import Question, answers

X, Y, GRID = np.array([-1.0, 2.0]), np.array([1.0, -0.5]), np.linspace(-6, 6, 13)
QUESTION = Question(x=X, y=Y, noise=0.0, grid=GRID, truth=np.sin(GRID), scored=(-5, 5))


def test_each_answer_is_what_adapting_for_that_many_steps_gives():
    model = engine.load("sinusoid/maml")
    for steps, answer in zip([0, 2, 7], answers(model, QUESTION, [0, 2, 7]), strict=True):
        mean = model.adapt(X, Y, steps).predict(GRID).mean
        assert answer.mean == pytest.approx(mean, abs=1e-5)
        assert answer.error == pytest.approx(np.square(mean - np.sin(GRID))[1:-1].mean(), rel=1e-4)


def test_a_one_pass_learner_shows_its_prior_and_then_keeps_its_answer():
    model = engine.load("sinusoid/np")
    prior, first, last = answers(model, replace(QUESTION, levels=(0.5, 0.8)), [0, 1, 9])
    assert prior.mean == pytest.approx(model.adapt([], []).predict(GRID).mean, abs=1e-5)
    assert first is last
    expected = model.adapt(X, Y).predict(GRID).interval(0.8)
    np.testing.assert_allclose(last.bands[0.8], expected, atol=1e-5)


def test_without_a_truth_the_error_is_on_the_points():
    model = engine.load("sinusoid/finetune")
    (answer,) = answers(model, replace(QUESTION, truth=None), [1])
    assert answer.error == pytest.approx(np.square(model.adapt(X, Y, 1).predict(X).mean - Y).mean())
