import numpy as np
import pytest

import engine
from engine.data import invented_alphabets
from engine.evaluation.classifying import accuracy, image_task
from engine.evaluation.reuse import feature_reuse
from engine.tasks.episode import EpisodeSpec
from engine.tasks.images import OMNIGLOT

TASK = image_task(OMNIGLOT, invented_alphabets(), EpisodeSpec.fixed(2, 4, ways=20), seed=3)


def scored(model):
    answer = model.adapt(*TASK.taught, 4).predict(TASK.query.x)
    return answer.labels, accuracy(answer.probabilities, answer.classes, TASK.query.labels)


def test_it_reports_what_the_weights_did_and_what_a_body_with_no_steps_would_score():
    model = engine.load("omniglot/maml", device="cpu")
    for name, rate in model.learner.log_rates.items():
        rate += 4 * name.startswith("block")  # so that the body moves enough to change answers
    reuse = feature_reuse(model, TASK, 4)
    start, end = (model.adapt(*TASK.taught, steps).weights for steps in (0, 4))
    before, after = (np.r_[w["block2_weight"].ravel(), w["block2_bias"]] for w in (start, end))
    expected = np.linalg.norm(after - before) / np.linalg.norm(after)
    assert reuse.moved["block2"] == pytest.approx(expected, rel=1e-3) and reuse.moved["head"] == 1
    labels, usual = scored(model)
    for name, rate in model.learner.log_rates.items():
        rate -= 100 * name.startswith("block")
    frozen_labels, frozen = scored(model)
    assert (reuse.accuracy, reuse.frozen_accuracy) == (usual, frozen)
    assert reuse.changed == (labels != frozen_labels).sum() > 0


def test_anils_body_does_not_move():
    reuse = feature_reuse(engine.load("omniglot/anil", device="cpu"), TASK, 3)
    assert [name for name, share in reuse.moved.items() if share] == ["head"]
    assert reuse.changed == 0
