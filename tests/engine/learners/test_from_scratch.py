"""The from-scratch track: every learner trains all of its own network, and adapts by its rule."""

import pytest
import torch
from torch.nn.functional import cross_entropy

from engine import FewsightError, load
from engine.data import available, invented_alphabets
from engine.evaluation.benchmarks import benchmarks
from engine.learners import learners_for
from engine.learners.memory.metanet import example_grads
from engine.models import store
from engine.recipes import SHIPPED_RECIPES, images, papers, recipe_for, tracks
from engine.recipes.schema import Recipe
from engine.tasks.episode import EpisodeSpec, Examples
from engine.tasks.family import stream
from engine.tasks.images import OMNIGLOT
from engine.training.run import _warm_started

RECIPES = {recipe.name: recipe for recipe in tracks.FROM_SCRATCH}
TRAINED = [name for name, r in RECIPES.items() if r.family == "omniglot" and r.iterations]
EPISODES = OMNIGLOT.episodes_from(
    invented_alphabets(), 2, EpisodeSpec.fixed(2, 2, ways=3), stream(0)
)


def test_omniglot_has_a_recipe_for_every_learner_of_images():
    assert {RECIPES[name].learner for name in TRAINED} | {"nearest"} == set(learners_for(OMNIGLOT))


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_starts_from_random_weights_and_adapts_by_the_rule_that_is_shown(name):
    recipe = RECIPES[name]
    assert recipe.start_from == (f"{recipe.family}/finetune" if "nearest" in name else None)
    assert recipe.track == "scratch" and recipe.build().departures == []


@pytest.mark.parametrize("family", images.BUDGET_MINUTES)
def test_rivals_share_a_network_and_an_outer_optimiser(family):
    rivals = [r for r in images.RECIPES if r.family == family and r.iterations and not r.variant]
    own = {"iterations", "tasks", "shape"}
    assert len({r.stages[0].model_dump_json(exclude=own) for r in rivals}) == 1
    bodies = [{k: v for k, v in r.options["network"].items() if k != "ways"} for r in rivals]
    assert all(body == bodies[0] for body in bodies)


@pytest.mark.parametrize("name", [r.name for r in images.RECIPES if r.name in tracks.TRAINED])
def test_a_shipped_model_had_its_tracks_processor_time(name):
    cards = store.cards()
    card = cards[cards[name].recipe.start_from or name]
    budget = 60 * images.BUDGET_MINUTES[card.recipe.family]
    assert card.processor_seconds <= 1.15 * budget
    assert card.recipe.variant or card.processor_seconds >= 0.85 * budget  # only these are ranked


@pytest.mark.parametrize(
    "name", sorted(n for n in tracks.TRAINED if RECIPES[n].options.get("safety_net"))
)
@torch.no_grad()
def test_the_safety_net_acts_on_under_one_percent_of_five_shot_episodes(name):
    learner = load(name, device="cpu").learner
    if not available(learner.family.data_set):
        pytest.skip("the data set is absent")
    acted = [
        learner.safety_net_acted(support)
        for support, *_ in benchmarks(learner.family)[1].episodes(300)
    ]
    assert torch.cat(acted).float().mean() < 0.01


@pytest.mark.parametrize("name", TRAINED)
def test_its_own_objective_reaches_the_first_layer(name):
    learner = RECIPES[name].build()
    draws = torch.randn(2, learner.training_draws, learner.draw_size, generator=stream(1))
    ids = EPISODES._replace(task=torch.arange(3).expand(2, -1))
    learner.loss(ids, draws).sum().backward()
    assert next(iter(learner.network.initial.values())).grad.abs().max() > 0


@pytest.mark.parametrize("name", ["maml", "meta-lstm", "taml", "maml@paper", "finetune"])
@torch.no_grad()
def test_adapting_moves_every_layer(name):
    learner = RECIPES[f"omniglot/{name}"].build().eval()
    start, end = (learner.answer(EPISODES.support, steps).adapted_weights() for steps in (0, 2))
    assert start.keys() == learner.network.initial.keys()
    assert not any(torch.equal(start[layer], end[layer]) for layer in start)


def test_the_papers_step_is_four_tenths_of_the_gradient_of_the_loss_summed_over_classes():
    learner = RECIPES["omniglot/maml@paper"].build()
    support = OMNIGLOT.episodes_from(
        invented_alphabets(), 1, EpisodeSpec.fixed(1, 1), stream(0)
    ).support
    start = learner.network.start(support)
    loss = cross_entropy(
        learner.network(start, support.x, support)[0], support.y[0], reduction="sum"
    )
    grads = torch.autograd.grad(loss, list(start.values()))
    end = learner.answer(support, 1).weights
    for (name, value), grad in zip(start.items(), grads, strict=True):
        torch.testing.assert_close(end[name], value - 0.4 * grad)


@pytest.mark.parametrize("recipe", papers.RECIPES[:2], ids=lambda recipe: recipe.name)
def test_a_papers_card_says_what_share_of_the_schedule_it_had(recipe):
    assert f"iterations ({round(recipe.iterations / 600)}%)" in recipe.note


def test_unaugmented_training_episodes_are_drawn_as_test_episodes_are():
    source, shape = invented_alphabets(), EpisodeSpec.fixed(1, 1)
    plain, usual, test = (
        family.episodes_from(source, 2, shape, stream(0), training).support.x
        for family, training in (
            (OMNIGLOT.unaugmented(), True),
            (OMNIGLOT, True),
            (OMNIGLOT, False),
        )
    )
    assert torch.equal(plain, test) and not torch.equal(usual, test)


@pytest.mark.parametrize(
    ("name", "track"),
    [
        ("omniglot/maml", "scratch"),
        ("omniglot/nearest", "scratch"),
        ("omniglot/maml@no-conv", "scratch"),
        ("omniglot/finetune@pretrained", "pretrained"),
        ("omniglot/nearest@pretrained", "pretrained"),
        ("mini-imagenet/maml", "scratch"),
        ("mini-imagenet/maml@pretrained", "pretrained"),
        ("mini-imagenet/anil", "pretrained"),
        ("sinusoid/maml", None),
    ],
)
def test_a_models_track(name, track):
    assert SHIPPED_RECIPES[name].track == track


def test_a_users_model_is_on_the_pretrained_track_only_if_it_has_a_warm_start():
    assert recipe_for("omniglot/maml").changed(start_from="omniglot/protonet").track == "pretrained"
    options = {"network": {"kind": "conv4"}}
    assert Recipe(family="omniglot", learner="maml", options=options).track == "scratch"


def test_metanets_meta_information_is_each_examples_own_gradient():
    x, weight, head = (torch.randn(s, generator=stream(s)) for s in ((1, 3, 6), (6, 4), (4, 3)))
    examples = Examples(x, torch.eye(3)[None], torch.ones(1, 3, dtype=torch.bool))
    found = example_grads(examples, weight, head)
    layers = weight.requires_grad_(), head.requires_grad_()
    for index in range(3):
        loss = cross_entropy((x[0, index] @ weight).relu() @ head, torch.tensor(index))
        torch.testing.assert_close(
            [g[0, index] for g in found], list(torch.autograd.grad(loss, layers))
        )


@pytest.mark.parametrize("writer", ["task_writer", "example_writer"])
@torch.no_grad()
def test_both_kinds_of_metanets_fast_weights_change_its_answers(writer):
    learner = RECIPES["omniglot/metanet"].build()
    whole = learner.answer(EPISODES.support).outputs(EPISODES.query.x)
    for parameter in learner.get_submodule(writer).parameters():
        parameter.zero_()
    assert (learner.answer(EPISODES.support).outputs(EPISODES.query.x) - whole).abs().max() > 1e-3


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("omniglot/relation", "sharpness", "logit_scale"),
        ("omniglot/meta-lstm", "guarded", "line_search"),
    ],
)
def test_an_old_name_on_todays_recipe_changes_that_option_and_no_method(name, old, new):
    options = RECIPES[name].options
    value = 20 if old == "sharpness" else False
    changed = RECIPES[name].changed(options={old: value} | options)
    assert changed.options[new] == value and changed.build().departures == []


def test_matching_on_photos_projects_its_features_so_that_its_lstms_stay_small():
    learner = RECIPES["mini-imagenet/matching"].build()
    photos = torch.randint(256, (1, 2, 84, 84, 3), dtype=torch.uint8, generator=stream(0))
    torch.testing.assert_close(learner.embed(photos).norm(dim=-1), torch.ones(1, 2))
    assert learner.embed(photos).shape[-1] == 64
    assert sum(parameter.numel() for parameter in learner.parameters()) < 400_000


def test_one_kind_of_conv4_does_not_start_from_the_other():
    recipe = RECIPES["omniglot/protonet"].changed(start_from="omniglot/protonet@pretrained")
    with pytest.raises(FewsightError, match="another kind of Conv4"):
        _warm_started(recipe)
