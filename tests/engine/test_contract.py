"""What every registered learner promises, on every kind of task that it takes."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from engine.learners import LEARNERS
from engine.recipes import SHIPPED_RECIPES, recipe_for
from engine.recipes.schema import Train
from engine.tasks import FAMILIES
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import stream
from engine.training.step import MetaStep

STEPS, WAYS, TASKS = 2, 3, 2


def pairings():
    """One model for each learner and kind of task: a shipped one where there is one."""
    names = [*SHIPPED_RECIPES]
    names += [
        f"{family.name}/{name}"
        for name, learner in LEARNERS.items()
        for family in FAMILIES.values()
        if learner.supports(family)
    ]
    found = {}
    for name in names:
        family, learner = name.split("/")
        if FAMILIES[family].kind != "control":  # agents have a contract of their own
            found.setdefault((learner.split("@")[0], FAMILIES[family].kind), name)
    return [*found.values(), "gp-rbf/bayes", "sine-line/bayes"]


@pytest.fixture(scope="module", params=pairings())
def learner(request):
    """Float64, and jiggled so that no layer that starts at zero can hide a fault."""
    learner = recipe_for(request.param).build().double().eval()
    generator = stream("jiggle")
    with torch.no_grad():
        for parameter in learner.parameters():
            parameter += 0.02 * torch.randn(parameter.shape, generator=generator)
    return learner


def examples(learner, size, seed, tasks=TASKS):
    generator, family = stream(seed), learner.family
    x = torch.rand(tasks, size, *family.input_shape, generator=generator).double()
    if family.kind == "curve":
        x, y = 4 * x - 2, torch.randn(tasks, size, 1, generator=generator).double()
    else:
        ways = 2 if family.name == "circles" else WAYS
        y = torch.eye(ways).double()[torch.arange(size) % ways].expand(tasks, -1, -1)
    return Examples(x, y, torch.ones(tasks, size, dtype=torch.bool))


@pytest.fixture(scope="module")
def support(learner):
    return examples(learner, 4, "support")


@pytest.fixture(scope="module")
def query(learner):
    return examples(learner, 3, "query").x


@pytest.fixture(scope="module")
def expected(learner, support, query):
    return answer(learner, support, query)


def read(predictor, x):
    """All that a predictor says about each query: [tasks, points, numbers]."""
    outputs = predictor.outputs(x)
    if outputs.shape[-1] > 1:
        return outputs.softmax(-1)
    mixture = predictor.distribution(x)
    return outputs if mixture is None else torch.cat([outputs, mixture.std()[..., None]], -1)


@torch.no_grad()
def answer(learner, support, x):
    return read(learner.answer(support, STEPS), x)


def assert_same(actual, wanted):
    torch.testing.assert_close(actual, wanted, atol=1e-7, rtol=1e-6)


def test_an_empty_support_set_gives_a_finite_answer_unlike_a_full_one(
    learner, support, query, expected
):
    empty = answer(learner, support.emptied(), query)
    assert empty.isfinite().all() and expected.isfinite().all()
    assert torch.allclose(empty, expected, atol=1e-6) != learner.about.adapts


def test_padding_changes_nothing(learner, support, query, expected):
    padding = examples(learner, 2, "padding").emptied()
    assert_same(answer(learner, support.joined(padding), query), expected)


def test_the_order_of_the_support_set_does_not_matter(learner, support, query, expected):
    if learner.about.example_order_matters:
        pytest.skip("a sequential learner")
    assert_same(answer(learner, tree_map(lambda t: t[:, [2, 0, 3, 1]], support), query), expected)


def test_a_query_alone_equals_the_query_in_a_batch(learner, support, query, expected):
    assert_same(answer(learner, support, query[:, 1:2]), expected[:, 1:2])


def test_a_task_alone_equals_the_task_in_a_batch(learner, support, query, expected):
    assert_same(answer(learner, tree_map(lambda t: t[1:], support), query[1:]), expected[1:])


def test_the_last_predictor_of_the_sequence_is_the_answer(learner, support, query, expected):
    with torch.no_grad():
        sequence = list(learner.adapt(support, STEPS, learner.fixed_draws(support)))
        assert len(sequence) == (STEPS + 1 if learner.about.step else 2)
        assert_same(read(sequence[-1], query), expected)


def test_adapting_leaves_the_learner_and_the_global_random_state_untouched(learner, support, query):
    before, random = copy.deepcopy(learner.state_dict()), torch.get_rng_state()
    answer(learner, support, query)
    torch.testing.assert_close(learner.state_dict(), before, atol=0, rtol=0)
    assert torch.equal(torch.get_rng_state(), random)


def test_eight_threads_at_once_give_the_single_thread_answers(learner, query):
    supports = [examples(learner, 3, seed, tasks=1) for seed in range(8)]
    alone = [answer(learner, support, query[:1]) for support in supports]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda support: answer(learner, support, query[:1]), supports))
    assert_same(together, alone)


def test_classes_are_treated_alike_and_absent_ones_are_never_predicted(
    learner, support, query, expected
):
    if learner.family.kind == "curve" or learner.family.name == "circles":
        pytest.skip("no interchangeable classes")
    wider = support._replace(y=torch.cat([support.y, torch.zeros_like(support.y[..., :1])], -1))
    if not learner.about.class_order_matters:
        order = [2, 3, 0, 1]
        shuffled = answer(learner, wider._replace(y=wider.y[..., order]), query)
        assert_same(shuffled[..., [2, 3, 0]], expected)
    assert (answer(learner, wider, query)[..., -1] == 0).all()


def test_a_meta_step_stays_on_its_device_and_reads_nothing_back(learner, support):
    """The meta device has no values, so a stray host tensor or a read-back raises."""
    if not learner.trained:
        pytest.skip("nothing to train")
    ids = torch.arange(support.y.shape[-1]).expand(TASKS, -1)
    episodes = Episodes(support, examples(learner, 3, "query"), ids)
    draws = torch.zeros(TASKS, learner.training_draws, learner.draw_size).double()
    step = MetaStep(copy.deepcopy(learner).to("meta").train(), Train(tasks=TASKS))
    state = step(step.start(), tree_map(lambda tensor: tensor.to("meta"), (episodes, draws)))
    assert all(tensor.is_meta for tensor in state)
