import numpy as np
import pytest

import engine
from engine.data import invented_alphabets
from engine.evaluation import classifying
from engine.tasks.episode import EpisodeSpec
from engine.tasks.images import OMNIGLOT_ALPHABET
from engine.tasks.plane import CLUSTERS


def test_ties_share_the_credit_and_are_no_choice():
    probabilities = np.array([[0.5, 0.5, 0], [0.1, 0.2, 0.7], [0.8, 0.1, 0.1], [np.nan] * 3])
    classes = np.array([1, 4, 6])
    assert classifying.choices(probabilities, classes).tolist() == [-1, 6, 1, -1]
    assert classifying.accuracy(probabilities, classes, np.array([4, 6, 9, 1])) == 1.5 / 4


def test_an_image_task_is_ordered_by_class_and_names_the_right_ones():
    source = invented_alphabets(1, alphabets=2, characters=10, examples=6)
    task = classifying.image_task(OMNIGLOT_ALPHABET, source, EpisodeSpec.fixed(2, 3, 4), seed=5)
    assert task.query.labels.tolist() == np.arange(4).repeat(3).tolist()
    for image, label in [*zip(*task.support, strict=True), *zip(*task.query, strict=True)]:
        own = source.images[source.names.index(task.names[label])]
        assert any(np.array_equal(image, example) for example in own)


@pytest.mark.parametrize("name", ["clusters/maml", "clusters/protonet"])
def test_the_last_step_of_a_run_is_the_answer(name):
    model, task = engine.load(name), classifying.plane_task(CLUSTERS, EpisodeSpec.fixed(2, 3, 4), 0)
    every = list(classifying.follow(model, task.support, task.query.x, 3))
    answer = model.adapt(*task.support, steps=3).predict(task.query.x)
    assert np.array_equal(every[-1].probabilities, answer.probabilities)
