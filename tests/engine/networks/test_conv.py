import pytest
import torch
from torch.nn import functional

from engine import FewsightError
from engine.networks.conv import BLOCKS, Conv4, ConvSettings
from engine.recipes import papers
from engine.recipes.schema import Recipe
from engine.tasks.episode import Episodes, Examples, tree_map
from engine.tasks.family import stream

NARROW = (2, 5, 3, 4)
LAYOUTS = {
    "from scratch": ("omniglot", ConvSettings(channels=NARROW)),
    "patches": ("mini-imagenet", ConvSettings(channels=NARROW, patch=2, cells=2, ways=4)),
    "the paper's, strided": ("omniglot", papers.STRIDED.changed(channels=NARROW)),
    "the paper's, pooled": ("mini-imagenet", papers.POOLED.changed(channels=NARROW)),
}


def plain_logits(network, weights, images, support):
    """One task's logits, from torch's own layers."""
    settings = network.settings
    hidden = torch.cat([support, images]).permute(0, 3, 1, 2).double() / 255
    hidden = functional.pixel_unshuffle(hidden, settings.patch)
    for index, (block, window) in enumerate(zip(BLOCKS, network.windows, strict=True)):
        kernels = weights[f"{block}_weight"].permute(0, 3, 1, 2)
        hidden = functional.conv2d(hidden, kernels, None, 1 + (index < settings.strided), 1)
        if settings.normalisation == "image":
            hidden = functional.max_pool2d(hidden, window)
            hidden = functional.layer_norm(hidden, hidden.shape[1:])
        else:
            variance, mean = torch.var_mean(hidden[: len(support)], (0, 2, 3), False, True)
            hidden = functional.max_pool2d((hidden - mean) / (variance + 1e-5).sqrt(), window)
        hidden = hidden + weights[f"{block}_bias"][:, None, None]
        hidden = hidden if index == 3 and settings.readout == "unit" else hidden.relu()
    flat = hidden.permute(0, 2, 3, 1).flatten(1)
    features = {"unit": functional.normalize(flat), "flat": flat, "mean": hidden.mean((2, 3))}
    logits = settings.output_gain * features[settings.readout] @ weights["head_weight"]
    return (logits + weights.get("head_bias", 0))[len(support) :]


def examples(shape, seed):
    x = torch.randint(256, (2, 3, *shape), generator=stream(seed), dtype=torch.uint8)
    return Examples(x, torch.eye(3).double().expand(2, 3, 3), torch.ones(2, 3, dtype=torch.bool))


def maml_on(layout):
    family, settings = LAYOUTS[layout]
    options = {"network": settings, "steps": 3, "step_size": 0.02, "safety_net": False}
    learner = Recipe(family=family, learner="maml", options=options).build().double()
    with torch.no_grad():
        for block in BLOCKS:
            learner.network.initial[f"{block}_bias"].uniform_(0, 0.2, generator=stream(block))
    return learner, *(examples(learner.family.input_shape, seed) for seed in (0, 1))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_meta_gradient_is_that_of_plain_steps_on_plain_layers_one_task_at_a_time(layout):
    learner, support, query = maml_on(layout)
    network, expected = learner.network, 0
    for task in range(2):

        def loss(weights, images, seen=support.x[task]):
            logits = plain_logits(network, weights, images, seen)
            return functional.cross_entropy(logits, torch.arange(3))

        weights, rates = dict(network.initial), learner.rates()
        if network.ways:
            weights |= {name: weights[name][:, :3] for name in ("head_weight", "head_bias")}
        else:
            weights["head_weight"] = torch.zeros(network.width, 3).double().requires_grad_()
            rates["head_weight"] = 3 * rates["head_weight"]
        for _ in range(3):
            grads = torch.autograd.grad(
                loss(weights, support.x[task]), list(weights.values()), create_graph=True
            )
            weights = {
                n: w - rates[n] * g for (n, w), g in zip(weights.items(), grads, strict=True)
            }
        expected = expected + loss(weights, query.x[task])
    actual = learner.loss(Episodes(support, query, torch.zeros(2)), torch.zeros(2, 1, 0)).sum()
    trained = [parameter for parameter in learner.parameters() if parameter.requires_grad]
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(torch.autograd.grad(v, trained) for v in (actual, expected)))


@pytest.mark.parametrize("layout", LAYOUTS)
@torch.no_grad()
def test_an_answer_depends_on_no_other_query_and_on_no_padding(layout):
    learner, support, query = maml_on(layout)
    together = learner.answer(support).outputs(query.x)
    torch.testing.assert_close(learner.answer(support).outputs(query.x[:, :1]), together[:, :1])
    padded = support.joined(query.emptied())
    torch.testing.assert_close(learner.answer(padded).outputs(query.x), together)
    alone = learner.answer(tree_map(lambda tensor: tensor[1:], support)).outputs(query.x[1:])
    torch.testing.assert_close(alone, together[1:])


def test_images_that_are_already_floats_are_left_as_they_were():
    x = torch.full((1, 2, 84, 84, 3), 255.0)
    Conv4(ConvSettings(channels=2, patch=2), (84, 84, 3), stream(0)).embed(x)
    assert (x == 255).all()


def test_the_papers_networks_have_its_numbers_of_features():
    assert Conv4(papers.STRIDED, (28, 28, 1), stream(0)).width == 64
    assert Conv4(papers.POOLED, (84, 84, 3), stream(0)).width == 800


def test_a_head_of_five_columns_refuses_six_classes():
    learner, support, _ = maml_on("the paper's, strided")
    with pytest.raises(FewsightError, match="at most 5 classes, not 6"):
        learner.answer(support._replace(y=functional.pad(support.y, (0, 3))))


def test_a_learner_that_embeds_images_alone_refuses_the_support_sets_statistics():
    recipe = Recipe(family="omniglot", learner="protonet", options={"network": papers.STRIDED})
    with pytest.raises(FewsightError, match="cannot normalise by the support set"):
        recipe.build()


def test_patches_that_do_not_tile_the_image_are_refused():
    with pytest.raises(FewsightError, match="do not tile"):
        Conv4(ConvSettings(patch=3), (28, 28, 1), stream(0))
