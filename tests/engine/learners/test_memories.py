"""What is particular to MANN, SNAIL, the memory module, the statistician and the hypernetwork."""

import pytest
import torch
from torch.distributions import Bernoulli, Normal
from torch.nn.functional import normalize

from engine import FewsightError
from engine.learners.memory.base import read_by
from engine.networks.causal import CausalStack
from engine.networks.external import ExternalMemory
from engine.networks.recurrent import LSTM
from engine.recipes import recipe_for
from engine.recipes.schema import Recipe
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import stream

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def normals(*shape):
    return torch.randn(shape, generator=stream(shape))


def raw(learner, **options):
    """A classifier with no network, so that a test can place its examples."""
    options = {"network": None} | options
    return Recipe(family="omniglot", learner=learner, options=options).build()


def placed(points, labels, ways=2):
    x = torch.zeros(1, len(points), 784)
    x[0, :, :2] = torch.tensor(points, dtype=torch.float)
    y = torch.eye(ways)[labels][None]
    return Examples(normalize(x, dim=-1), y, torch.ones(1, len(points), dtype=torch.bool))


def curve(size):
    return Examples(normals(1, size, 1), normals(size, 1)[None], torch.ones(1, size).bool())


@pytest.mark.parametrize(("size", "counts"), [(2, [0, 1, 2, 2, 2]), (10, [0, 3, 5, 8, 10])])
def test_steps_read_one_example_each_unless_that_would_leave_some_unread(size, counts):
    support = curve(3).emptied().joined(curve(size))
    assert [read_by(support, step, 4).mask.sum() for step in range(5)] == counts


@pytest.mark.parametrize("name", ["sinusoid/snail", "omniglot/snail", "omniglot/mann"])
def test_a_step_answers_as_if_given_only_what_it_has_read(name):
    learner = recipe_for(name).build().eval()
    support = curve(3)
    if learner.family.kind == "image":
        support = support._replace(x=normals(1, 3, 28, 28, 1) * 99, y=torch.eye(3)[None])
    second = list(learner.adapt(support, 3, learner.fixed_draws(support)))[2]
    alone = learner.answer(tree_map(lambda tensor: tensor[:, :2], support))
    torch.testing.assert_close(second.outputs(support.x), alone.outputs(support.x))
    attention = second.attention(support.x)
    assert (attention[..., 0] > 0).all() and (attention[..., 2] == 0).all()


def test_the_lstm_agrees_with_pytorchs():
    ours, theirs = LSTM(3, 2, stream(0)), torch.nn.LSTMCell(3, 2)
    order = [0, 1, 2, 3, 6, 7, 4, 5]
    weights = ours.from_input.weight, ours.from_hidden, ours.from_input.bias, torch.zeros(8)
    for target, source in zip(theirs.parameters(), weights, strict=True):
        target.copy_(source[order])
    first, second = normals(2, 5, 3)
    torch.testing.assert_close(tuple(ours(second, ours(first))), theirs(second, theirs(first)))


def test_a_query_is_the_next_token_of_a_causal_sequence():
    stack = CausalStack(4, filters=3, keys=4, values=2, length=4, generator=stream(0))
    tokens, mask = normals(1, 6, 4), torch.ones(1, 6).bool()
    whole, begun = stack.read(tokens, mask), stack.read(tokens[:, :5], mask[:, :5])
    torch.testing.assert_close(whole.features[:, :5], begun.features)
    torch.testing.assert_close(whole.features[:, 5:], stack(tokens[:, 5:], begun))
    swapped = stack.read(tokens[:, [0, 1, 2, 4, 3]], mask[:, :5])
    assert not torch.allclose(stack(tokens[:, 5:], swapped), whole.features[:, 5:], atol=1e-3)


@pytest.mark.parametrize(("gate", "shares"), [(-50, [0, 0, 1, 0]), (50, [0.25, 0, 0, 0.75])])
def test_mann_writes_to_the_least_used_slot_or_to_those_last_read(gate, shares):
    memory = ExternalMemory(1, 1, units=3, slots=4, width=2, heads=1, generator=stream(0))
    memory.gate.bias.fill_(gate)
    before = memory.start(1, tags=1)._replace(
        memory=torch.tensor([1.0, 1, 0]).expand(1, 4, 3),
        usage=torch.tensor([[0.5, 0.9, 0.1, 0.7]]),
        reading=torch.tensor([[[0.25, 0, 0, 0.75]]]),
    )
    after = memory(before, normals(1, 2), torch.ones(1, 1), torch.tensor(5.0))
    written = torch.tensor([shares], dtype=torch.float)
    content = memory.content(after.carry.hidden).tanh()
    kept = torch.tensor([[1], [1], [0], [1]])
    torch.testing.assert_close(after.memory[..., 2], written)
    torch.testing.assert_close(after.memory[0, :, :2], kept + written.T * content)
    torch.testing.assert_close(after.usage, 0.95 * before.usage + after.reading[0] + written)


def test_mann_meets_a_label_only_with_the_next_image():
    learner, points = raw("mann", units=8, slots=8), [(1, 0), (0, 1)]
    first, other = (list(learner.reading(placed(points, y))) for y in ([0, 1], [1, 1]))
    assert torch.equal(first[1][0].memory, other[1][0].memory)
    assert not torch.equal(first[2][0].memory, other[2][0].memory)


@pytest.mark.parametrize("name", ["mann", "snail", "taml", "taml@no-penalty"])
def test_more_classes_than_a_learner_was_built_for_are_refused(name):
    recipe = recipe_for(f"omniglot/{name}")
    support = Examples(torch.zeros(1, 6, 28, 28, 1), torch.eye(6)[None], torch.ones(1, 6).bool())
    with pytest.raises(FewsightError, match="at most 5 classes, not 6"):
        recipe.build().answer(support)
    with pytest.raises(FewsightError, match="more ways than the learner's 3"):
        recipe.changed(options=recipe.options | {"ways": 3})


def test_the_memory_module_merges_agreeing_examples_and_evicts_the_oldest():
    learner = raw("memory", slots=2)
    support = placed([(1, 0), (-1, 0), (1, 1), (0, -1)], [0, 1, 0, 2], ways=3)
    slots, places = learner.written(support)
    assert places.tolist() == [[0, -1, 0, 1]] and slots.y.argmax(-1).tolist() == [[0, 2]]
    merged = normalize(support.x[0, 0] + support.x[0, 2], dim=0)
    torch.testing.assert_close(slots.x[0], torch.stack([merged, support.x[0, 3]]))


def test_the_memory_module_is_charged_only_within_its_margin():
    learner, support = raw("memory", margin=0.3), placed([(1, 0), (0, 1)], [0, 1])
    for point, charge in [((1, 0), 0), ((4, 3), 0.1), ((3, 4), 0.5)]:
        episodes = Episodes(support, placed([point], [0]), torch.zeros(1))
        assert learner.loss(episodes, torch.zeros(0)).item() == pytest.approx(charge, abs=1e-6)


def test_the_statisticians_loss_is_the_sampled_log_ratio_of_its_beliefs_to_its_model():
    learner, count = raw("statistician", contexts=2, latents=2, hidden=4), 3000
    images = placed([(1, 0), (1, 1)], [0, 0])
    images = images._replace(x=images.x / 28)  # so that its embeddings have unit length
    images = tree_map(lambda tensor: tensor.expand(count, *tensor.shape[1:]), images)
    examples = learner.embedded(images)
    draws = normals(count, 2, 4)
    belief = learner.contexts(examples)
    c = belief.loc[:, :1] + belief.scale[:, :1] * draws[:, :1, :2]
    both = c.expand(-1, 2, -1)
    posterior = learner.inference(examples.x, both)
    z = posterior.loc + posterior.scale * draws[..., 2:]
    ratios = [
        belief.log_prob(both)[:, :1] - Normal(0, 1).log_prob(c),
        posterior.log_prob(z) - learner.latent_decoder(both).log_prob(z),
        -Bernoulli(None, learner.decoder(torch.cat([z, both], -1)), False).log_prob(images.x / 255),
    ]
    gaps = sum(ratio.sum((1, 2)) for ratio in ratios) - learner.bound(images, draws)
    assert gaps.mean().abs() < 4 * gaps.std() / count**0.5 < 0.5


def test_a_hypernetworks_whole_answer_is_in_the_weights_that_it_writes():
    learner, x = recipe_for("sinusoid/hypernetwork").build(), normals(1, 4, 1)
    predictor, other = learner.answer(curve(3)), learner.answer(curve(4))
    mean = learner.written(predictor.context, x)[..., :1] * learner.options.output_gain
    torch.testing.assert_close(predictor.outputs(x), mean)
    for name in learner.written.initial:
        assert not torch.equal(predictor.context[name], other.context[name])
