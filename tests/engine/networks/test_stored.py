import pytest
import torch
from torch.nn import functional

from engine import FewsightError
from engine.networks.conv import BLOCKS
from engine.networks.stored import StoredConv4, StoredConvSettings
from engine.recipes.schema import Recipe
from engine.tasks.episode import Episodes, Examples
from engine.tasks.family import stream


def unsettle(network):
    """Statistics, gains and biases away from their start, where they could hide a fault."""
    generator = stream("unsettle")
    biases = [network.initial[f"{block}_bias"] for block in BLOCKS]
    with torch.no_grad():
        for tensor in (network.means, network.variances, network.gains, *biases):
            tensor += 0.2 * torch.rand(tensor.shape, generator=generator)
        network.gains[:, 0] *= -1
    return network


def plain_features(network, weights, images):
    """One task's features from torch's own layers, in the order that the network describes."""
    hidden = images.permute(0, 3, 1, 2).double() / 255
    hidden = functional.pixel_unshuffle(hidden, network.settings.patch or 1)
    for index, block in enumerate(BLOCKS):
        kernels = weights[f"{block}_weight"].permute(0, 3, 1, 2)
        own = index, slice(len(kernels)), None, None
        hidden = functional.conv2d(hidden.relu() if index else hidden, kernels, padding=1)
        hidden = functional.max_pool2d(hidden, network.windows[index], ceil_mode=True)
        deviation = (network.variances[own] + 1e-5).sqrt()
        hidden = (hidden - network.means[own]) / deviation
        hidden = hidden * network.gains[own].abs()
        hidden = hidden + weights[f"{block}_bias"][:, None, None]
    return functional.normalize(hidden.permute(0, 2, 3, 1).flatten(1))


def examples(shape, seed):
    x = torch.randint(256, (2, 3, *shape), generator=stream(seed), dtype=torch.uint8)
    return Examples(x, torch.eye(3).double().expand(2, 3, 3), torch.ones(2, 3, dtype=torch.bool))


@pytest.mark.parametrize(
    ("family", "layout", "first"),
    [
        ("omniglot", {"channels": 4}, None),
        ("mini-imagenet", {"channels": (2, 5, 3, 4), "patch": 2}, 0.2),
    ],
)
def test_the_meta_gradient_is_that_of_plain_layers_run_one_task_at_a_time(family, layout, first):
    options = {
        "network": StoredConvSettings(**layout, output_gain=3),
        "steps": 3,
        "safety_net": False,
    }
    options["first_step_size"] = first
    learner = Recipe(family=family, learner="maml", options=options | {"step_size": 0.05}).build()
    network = unsettle(learner.double().network)
    support, query = (examples(learner.family.input_shape, seed) for seed in (0, 1))

    def loss(weights, images):
        logits = 3 * plain_features(network, weights, images) @ weights["head_weight"]
        return functional.cross_entropy(logits, torch.arange(3))

    expected = 0
    for task in range(2):
        weights = dict(network.initial)
        weights["head_weight"] = torch.zeros(network.width, 3).double().requires_grad_()
        for step in range(3):
            rates = learner.rates()
            head = learner.log_first_rate.exp() if first and not step else rates["head_weight"]
            rates["head_weight"] = 3 * head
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


def test_pretraining_stores_the_statistics_that_later_stand_in_for_the_batchs():
    network = unsettle(StoredConv4(StoredConvSettings(channels=4), (28, 28, 1), stream(0)))
    x = torch.randint(256, (1, 64, 28, 28, 1), generator=stream(1))
    before = network.embed(x)
    assert torch.equal(network.embed(x), before)
    with torch.no_grad():
        for _ in range(100):
            by_batch = network.embed(x, pretraining=True)
    assert not torch.allclose(before, by_batch, atol=0.1)
    torch.testing.assert_close(network.embed(x), by_batch, atol=0.01, rtol=0)


def test_patches_that_do_not_tile_the_image_are_refused():
    with pytest.raises(FewsightError, match="do not tile"):
        StoredConv4(StoredConvSettings(patch=3), (28, 28, 1), stream(0))


@pytest.mark.parametrize("mirrored", [False, True])
def test_only_a_mirrored_network_cannot_tell_left_from_right(mirrored):
    network = StoredConv4(StoredConvSettings(channels=4, mirrored=mirrored), (28, 28, 1), stream(0))
    x = examples((28, 28, 1), 0).x
    assert torch.allclose(network.embed(x), network.embed(x.flip(3))) == mirrored
    assert not torch.allclose(network.embed(x), network.embed(x.flip(2)))
