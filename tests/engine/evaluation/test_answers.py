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


@pytest.mark.parametrize("name", ["maml", "finetune", "cavia", "anil", "llama", "platipus"])
@pytest.mark.parametrize("points", [0, 2, 150])
def test_steps_that_are_answered_together_have_their_own_bands_samples_and_errors(name, points):
    model, x = engine.load(f"sinusoid/{name}"), np.linspace(-4, 4, points)
    question = replace(QUESTION, x=x, y=np.cos(x), truth=None, levels=(0.5, 0.9), samples=True)
    for steps, answer in enumerate(answers(model, question, range(5))):
        adapted = model.adapt(x, question.y, steps)
        alone = adapted.predict(GRID)
        np.testing.assert_allclose(answer.bands[0.9], alone.interval(0.9), atol=2e-3)
        np.testing.assert_allclose(answer.samples, alone.samples, atol=2e-3)
        if points:
            error = np.square(adapted.predict(x).mean - question.y).mean()
            assert answer.error == pytest.approx(error, rel=1e-3)
