import pytest
import torch

from engine.recipes.schema import Recipe, Train
from engine.tasks.family import stream
from engine.training.muon import orthogonalised
from engine.training.step import MetaStep


@pytest.mark.parametrize("shape", [(16, 72), (32, 9)])
def test_the_update_keeps_the_gradients_directions_and_evens_out_their_sizes(shape):
    left, _, right = torch.linalg.svd(torch.randn(shape, generator=stream(0)), full_matrices=False)
    update = orthogonalised((left * torch.logspace(0, -1.5, min(shape)) @ right)[None])[0]
    sizes = (left.T @ update @ right.T).diagonal()
    assert sizes.max() / sizes.min() < 2
    assert sizes.norm() > 0.98 * update.norm()
    assert float(update.square().mean().sqrt()) == pytest.approx(0.2, rel=0.2)


@pytest.mark.parametrize(
    ("name", "network", "setting", "wanted"),
    [
        (
            "omniglot/protonet",
            {"kind": "conv4", "channels": 4},
            "muon",
            ["block0", "block1", "block2", "block3"],
        ),
        ("sinusoid/maml", {"hidden": (16, 16, 16)}, "dense_muon", ["layer1", "layer2"]),
    ],
)
def test_muon_moves_its_own_layers_and_leaves_the_rest_to_adam(name, network, setting, wanted):
    family, learner = name.split("/")
    learner = Recipe(family=family, learner=learner, options={"network": network}).build()
    moved = []
    for muon in (False, True):
        step = MetaStep(learner, Train(schedule="constant", **{setting: muon}))
        grad = torch.randn(step.start().weights.shape, generator=stream(0))
        moved.append(step.unpack(step.update(step.start(), torch.ones(()), grad).weights))
    differing = {name for name in moved[0] if not torch.equal(moved[0][name], moved[1][name])}
    assert differing == {f"network.initial.{layer}_weight" for layer in wanted}
