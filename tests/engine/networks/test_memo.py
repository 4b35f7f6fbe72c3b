import copy

import pytest
import torch

from engine.data import invented_alphabets
from engine.networks.memo import remember
from engine.recipes.schema import Recipe
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import stream
from engine.tasks.images import OMNIGLOT


@pytest.mark.parametrize("name", ["maml", "anil", "protonet"])
def test_remembering_changes_no_answer_at_any_step_and_reads_each_image_once(name):
    options = {"network": {"kind": "conv4", "channels": 8}}
    plain = Recipe(family="omniglot", learner=name, options=options).build().requires_grad_(False)
    learner = copy.deepcopy(plain)
    remember(learner)
    support, query, _ = OMNIGLOT.episodes_from(
        invented_alphabets(), 3, EpisodeSpec.fixed(2, 2), stream(0)
    )
    draws = plain.fixed_draws(support)
    for ours, theirs in zip(
        *(one.adapt(support, 3, draws) for one in (learner, plain)), strict=True
    ):
        torch.testing.assert_close(ours.outputs(query.x), theirs.outputs(query.x))
    images = torch.cat([support.x, query.x], 1).flatten(0, 1)
    assert len(learner.network.seen) == len(images.unique(dim=0))
