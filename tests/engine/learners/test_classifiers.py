"""The mechanism that sets each classifier apart. What they all share is in the contract suite."""

import math

import pytest
import torch
from torch.nn.functional import normalize

from engine.data import invented_alphabets
from engine.learners.gradient.descent import gradients
from engine.networks.conv import ConvSettings
from engine.recipes.schema import Recipe
from engine.tasks.episode import EpisodeSpec, Examples
from engine.tasks.family import stream
from engine.tasks.images import OMNIGLOT
from engine.tasks.plane import CIRCLES, CLUSTERS

EPISODES = CLUSTERS.episodes(4, EpisodeSpec(ways=(3, 3), shots=(1, 3), queries=(2, 2)), stream(0))
SUPPORT, QUERY = EPISODES.support, EPISODES.query
NO_DRAWS = torch.zeros(4, 1, 0)


def build(learner, family="clusters", **options):
    return Recipe(family=family, learner=learner, options=options).build().eval()


def labelled(points, labels):
    y = torch.eye(max(labels) + 1)[labels]
    return Examples(torch.tensor([points]), y[None], torch.ones(1, len(y), dtype=torch.bool))


def chances(learner, support, x):
    return learner.answer(support).outputs(x).softmax(-1)


def class_means(embeddings, support):
    members = support.members()
    return members.mT @ embeddings / members.sum(1)[..., None]


def test_conv4s_first_step_makes_a_prototype_classifier_whatever_the_shots():
    learner = build("maml", "omniglot", network=ConvSettings(channels=(8,) * 4), step_size=0.01)
    shape = EpisodeSpec(ways=(4, 4), shots=(1, 5), queries=(1, 1))
    support, query, _ = OMNIGLOT.episodes_from(invented_alphabets(), 2, shape, stream(0))
    means = class_means(learner.network.embed(support.x), support)
    expected = 0.01 * 8**2 * learner.network.embed(query.x) @ means.mT
    actual = learner.answer(support, 1).outputs(query.x)
    torch.testing.assert_close(actual.log_softmax(-1), expected.log_softmax(-1), atol=1e-4, rtol=0)


def test_on_circles_one_positive_leaves_the_outside_possible():
    support, query, _ = CIRCLES.episodes(2, CIRCLES.protocols()["1 positive"], stream(0))
    assert (chances(build("maml", "circles"), support, query.x) > 0).all()


@pytest.mark.parametrize(("name", "body_moves"), [("anil", False), ("maml", True)])
def test_anil_adapts_only_the_head_yet_meta_trains_the_body(name, body_moves):
    learner = build(name)
    start, end = (learner.answer(SUPPORT, steps).weights for steps in (0, 3))
    moved = {key for key in start if not torch.equal(start[key], end[key])}
    assert moved == (set(start) if body_moves else {"head_weight", "head_bias"})
    learner.loss(EPISODES, NO_DRAWS).sum().backward()
    assert learner.network.initial["layer0_weight"].grad.abs().sum() > 0


def test_meta_sgd_steps_each_weight_by_its_own_learned_size():
    learner = build("metasgd", safety_net=False, step_size=0.1)
    factors = learner.log_factors["layer1_weight"]
    with torch.no_grad():
        factors.normal_(generator=stream(1))
    start, end = (learner.answer(SUPPORT, steps).weights for steps in (0, 1))
    slope = gradients(learner.objective(SUPPORT), start, second_order=False)[1]["layer1_weight"]
    step = start["layer1_weight"] - end["layer1_weight"]
    torch.testing.assert_close(step, 0.1 * factors.exp() * slope)
    learner.loss(EPISODES, NO_DRAWS).sum().backward()
    assert len(factors.grad.unique()) > factors.numel() / 2


def test_reptiles_meta_gradient_is_the_way_back_from_the_adapted_weights():
    learner = build("reptile", steps=4, step_size=0.01)
    learner.loss(EPISODES, NO_DRAWS).mean().backward()
    end = learner.answer(SUPPORT.joined(QUERY), 4).weights["layer1_weight"]
    start = learner.network.initial["layer1_weight"]
    assert start.grad.abs().max() > 1e-4
    torch.testing.assert_close(start.grad, start - end.mean(0), atol=1e-6, rtol=0)


def test_fine_tuning_pretrains_on_the_classes_behind_the_labels_and_stores_no_classifier():
    learner = build("finetune")
    loss = learner.loss(EPISODES, NO_DRAWS)
    support, query = (part._replace(y=part.y.flip(-1)) for part in (SUPPORT, QUERY))
    renamed = EPISODES._replace(support=support, query=query)
    assert not torch.allclose(learner.loss(renamed, NO_DRAWS), loss)
    same_classes = renamed._replace(task=EPISODES.task.flip(-1))
    torch.testing.assert_close(learner.loss(same_classes, NO_DRAWS), loss)
    assert learner.state_dict().keys() == build("maml").state_dict().keys()


def test_nearest_neighbour_copies_the_closest_example_not_the_closest_average():
    support = labelled([[-4.0, 0.0], [4.0, 0.0], [1.0, 0.0]], [0, 0, 1])
    queries = torch.tensor([[[0.0, 0.0], [3.0, 0.0], [-1e5, 0.0]]])
    learner = build("nearest", network=None)
    assert chances(learner, support, queries).argmax(-1).tolist() == [[1, 0, 0]]


def test_tuning_nearest_neighbour_improves_its_probabilities_and_changes_no_label():
    learner = build("nearest", network=None, logit_scale=100)
    validation = CLUSTERS.episodes(50, EpisodeSpec.fixed(1, 5), stream(1))
    labels = chances(learner, SUPPORT, QUERY.x).argmax(-1)
    before = learner.validation_loss(validation).mean()
    with torch.no_grad():
        learner.tune(validation)
    assert learner.validation_loss(validation).mean() < before / 2
    assert torch.equal(chances(learner, SUPPORT, QUERY.x).argmax(-1), labels)


def test_protonet_is_a_softmax_over_squared_distances_to_prototypes_on_the_sphere():
    learner = build("protonet", logit_scale=6)
    centres = normalize(class_means(learner.embed(SUPPORT.x), SUPPORT), dim=-1)
    expected = (-3 * torch.cdist(learner.embed(QUERY.x), centres).square()).softmax(-1)
    torch.testing.assert_close(chances(learner, SUPPORT, QUERY.x), expected)


def test_a_matching_network_adds_up_the_attention_on_each_class():
    learner = build("matching", logit_scale=6, full_context=False)
    cosines = learner.embed(QUERY.x) @ learner.embed(SUPPORT.x).mT
    attention = (6 * cosines).masked_fill(~SUPPORT.mask[:, None], -math.inf).softmax(-1)
    torch.testing.assert_close(chances(learner, SUPPORT, QUERY.x), attention @ SUPPORT.y)


def test_full_context_embeddings_are_the_papers_two_lstms_added_to_the_plain_ones():
    learner, size = build("matching", logit_scale=6), math.sqrt(64)
    support = labelled([[-3.0, 0.0], [3.0, 1.0], [0.0, 2.0]], [0, 1, 0])
    x, query = size * learner.embed(support.x)[0], learner.embed(QUERY.x[:1])[0]
    g = normalize(x + learner.forwards(x)[0] + learner.backwards(x.flip(0))[0].flip(0))
    f, carry = query, None
    for _ in range(3):
        carry = learner.reader(size * torch.cat([query, (6 * f @ g.T).softmax(1) @ g], 1), carry)
        f = normalize(size * query + carry.hidden)
    expected = (6 * f @ g.T).softmax(1) @ support.y[0]
    torch.testing.assert_close(chances(learner, support, QUERY.x[:1])[0], expected)


def test_a_relation_network_scores_by_its_module_alone_and_regresses_on_matches():
    learner = build("relation")
    with torch.no_grad():
        learner.relation.get_parameter("2.weight").zero_()
        learner.relation.get_parameter("2.bias").fill_(math.log(1 / 3))
    torch.testing.assert_close(chances(learner, SUPPORT, QUERY.x), torch.full((4, 6, 3), 1 / 3))
    # Every relation is 1/4: one miss of 3/4, and two of 1/4.
    torch.testing.assert_close(learner.loss(EPISODES, NO_DRAWS), torch.full((4,), 11 / 16))


def test_a_siamese_network_scores_pairs_both_ways_alike_and_trains_on_their_verdicts():
    learner = build("siamese")
    support = labelled([[0.0, 1.0], [3.0, -2.0]], [0, 1])
    query = labelled([[1.0, 1.0], [2.0, -3.0]], [0, 1])
    first, second = learner.embed(query.x), learner.embed(support.x)
    same = learner.same(first, second)[0].sigmoid()
    torch.testing.assert_close(same, learner.same(second, first)[0].sigmoid().T)
    expected = -(same.diag().log().mean() + (1 - same).flip(0).diag().log().mean())
    loss = learner.loss(EPISODES._replace(support=support, query=query), NO_DRAWS)
    torch.testing.assert_close(loss[0], expected, atol=1e-3, rtol=0)


def test_a_relation_network_learns_a_comparison_that_no_distance_could_give():
    """It is taught to answer with the class that is farthest away."""
    learner = build("relation")
    support = labelled([[-3.0, 0.0], [3.0, 0.0]], [0, 1])
    opposite = EPISODES._replace(support=support, query=support._replace(y=support.y.flip(-1)))
    comparing = [p for name, p in learner.named_parameters() if not name.startswith("network")]
    optimiser = torch.optim.Adam(comparing, 0.003)
    for _ in range(40):
        optimiser.zero_grad()
        learner.loss(opposite, NO_DRAWS).backward()
        optimiser.step()
    assert chances(learner, support, support.x)[0].diag().max() < 0.1


def test_the_neural_process_averages_the_classifiers_that_its_latent_decodes():
    learner = build("np")
    draws = 3 * torch.randn(1, 5, learner.draw_size, generator=stream(1))
    each = [learner.answer(SUPPORT, draws=z).outputs(QUERY.x).exp() for z in draws.split(1, 1)]
    assert not torch.allclose(each[0], each[1], atol=1e-3)
    together = learner.answer(SUPPORT, draws=draws).outputs(QUERY.x).exp()
    torch.testing.assert_close(together, torch.stack(each).mean(0))


def test_the_neural_process_pays_for_what_the_queries_tell_its_latent():
    learner = build("np")
    with torch.no_grad():
        learner.decoder.weight.zero_()  # z no longer changes the fit, which leaves the divergence
    excess = learner.loss(EPISODES, torch.zeros(4, 1, 8)) - learner.validation_loss(EPISODES)
    assert (excess > 1e-6).all()


def test_a_class_however_far_stays_likelier_than_one_that_is_not_offered():
    learner = build("relation", logit_scale=1000)
    learner.relation.get_parameter("2.bias").data.fill_(-20)
    wider = SUPPORT._replace(y=torch.cat([SUPPORT.y, 0 * SUPPORT.y[..., :1]], -1))
    assert (chances(learner, wider, QUERY.x)[..., -1] == 0).all()
