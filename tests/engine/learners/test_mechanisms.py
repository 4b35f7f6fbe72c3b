"""Take a learner's defining mechanism away, and its answers must change.

One that acts while adapting is taken from the shipped model. One that acts in training is taken
from a short run, which is compared with the same run that keeps it.
"""

import numpy as np
import pytest
import torch

import engine
from engine.learners import COUNTERPARTS, LEARNERS
from engine.learners.gradient.maml import MAML
from engine.learners.metric.protonet import ProtoNet
from engine.recipes import recipe_for
from engine.recipes.schema import Train
from engine.tasks.episode import EpisodeSpec, Examples
from engine.tasks.family import stream
from engine.training.loop import Trainer

GOALS = {"navigation": [0.4, -0.3], "bandit": [0.1, 0.9, 0.3, 0.2, 0.5]}


def zeroing(*parts):
    def remove(learner):
        found = [v for k, v in learner.state_dict().items() if k.startswith(parts)]
        assert found, parts
        for value in found:
            value.zero_()

    return remove


def filling(part, number):
    def remove(learner):
        for name, value in learner.state_dict().items():
            if name.startswith(part):
                value.fill_(number)

    return remove


def borrowing(other, method):
    return lambda learner: setattr(learner, method, getattr(other, method).__get__(learner))


def replacing(method, function):
    return lambda learner: setattr(learner, method, function)


def as_prototypes(learner):
    borrowing(ProtoNet, "comparison")(learner)


def unadapting(learner):
    filling("log_rates", -40)(learner)


WHILE_ADAPTING = {
    "sinusoid/metasgd": ("a step size for each weight", zeroing("log_factors")),
    "sinusoid/anil": ("a frozen body", borrowing(MAML, "path")),
    "sinusoid/cavia": ("its extra inputs", filling("log_rates.context", -40)),
    "sine-line/platipus": ("sampled starts", filling("prior_spread", -20)),
    "sinusoid/meta-lstm": ("gates that read", zeroing("from_reader", "from_weight", "from_itself")),
    "sinusoid/lstm-optimiser": ("its LSTM", zeroing("readout")),
    "sinusoid/policy-optimiser": ("its policy", zeroing("actions")),
    "sinusoid/meta-critic": ("the critic's summary of the task", zeroing("from_task.weight")),
    "sinusoid/scratch": ("gradient steps", unadapting),
    "sinusoid/scratch-adam": ("Adam's moments", borrowing(MAML, "rule")),
    "sinusoid/llama": (
        "K-FAC",
        lambda m: setattr(m.laplace, "__class__", type(m.laplace).__base__),
    ),
    "sinusoid/maml-constant": ("a width for each size of support", filling("scales", 1)),
    "sinusoid/np": ("its latent", zeroing("from_z.weight")),
    "gp-rbf/anp": ("attention", zeroing("lookup.query")),
    "gp-rbf/cnp": ("the mean encoding", zeroing("encoder")),
    "gp-rbf/convcnp": ("its convolutions", zeroing("unet")),
    "gp-rbf/tnp": ("attention", zeroing(*(f"layers.{n}.attention.query" for n in range(4)))),
    "sinusoid/snail": ("its causal stack", zeroing("stack")),
    "sinusoid/hypernetwork": ("written weights", zeroing("writer.weight")),
    "sinusoid/gp": ("a fitted prior over kernels", zeroing("log_prior")),
    "sinusoid/ebgp": ("a fitted covariance", lambda m: m.root.copy_(torch.eye(len(m.root)))),
    "sinusoid/multitask": ("the prior of its head", lambda m: m.root.copy_(m.any_root())),
    "sinusoid/offset": ("an offset for each task", zeroing("root")),
    "sinusoid/pooled": ("the mean of all tasks", zeroing("mean")),
    "sinusoid/bayes": (
        "the family's prior",
        lambda m: setattr(m, "family", m.family.with_ranges({"phase": (3.2, 6.2)})),
    ),
    "rings/protonet": ("its embedding", replacing("embed", lambda x: x)),
    "clusters/matching": ("full context embeddings", zeroing("forwards", "backwards", "reader")),
    "clusters/siamese": ("a learned distance", zeroing("log_importance")),
    "clusters/relation": ("the relation module", zeroing("relation")),
    "clusters/nearest": ("the closest example", as_prototypes),
    "clusters/np": ("its latent", zeroing("decoder.weight")),
    "omniglot/statistician": ("a belief about each set", as_prototypes),
    "omniglot/mann": ("its memory", zeroing("memory")),
    "omniglot/memory": ("merged keys", as_prototypes),
    "omniglot/snail": ("its causal stack", zeroing("stack")),
    "omniglot/metanet": ("fast weights", zeroing("example_writer")),
    "navigation/rl2": ("its recurrence", zeroing("memory.weight_hh")),
    "navigation/maml": ("policy-gradient steps", unadapting),
    "navigation/finetune": ("policy-gradient steps", unadapting),
    "navigation/scratch": ("policy-gradient steps", unadapting),
    "navigation/oracle": ("the goal", lambda m: borrowing(type(m).__base__, "start")(m)),
    "bandit/rl2": ("its recurrence", zeroing("memory.weight_hh")),
    **{
        f"bandit/{name}": ("counting wins", replacing("appeal", lambda wins, pulls, random: -pulls))
        for name in ("greedy", "thompson", "ucb")
    },
}


def of_order(second):
    return lambda learner: setattr(learner, "second_order", second)


def with_option(**changes):
    return lambda learner: setattr(learner, "options", learner.options.changed(**changes))


IN_TRAINING = {
    "sinusoid/maml": ("second derivatives", of_order(False)),
    "sinusoid/fomaml": ("leaving second derivatives out", of_order(True)),
    "sinusoid/reptile": ("moving towards adapted weights", borrowing(MAML, "loss")),
    "sinusoid/finetune": ("pooling", borrowing(MAML, "loss")),
    "sinusoid/taml": ("the inequality penalty", with_option(weight=0)),
    "sinusoid/llama": ("the Laplace term", with_option(eta=0)),
    "sinusoid/platipus": ("the KL term", with_option(kl_weight=0)),
}


def support_and_queries(family):
    if family.kind == "image":  # noise will do, and needs no data set
        x = 255 * torch.rand(1, 8, *family.input_shape, generator=stream("images"))
        y = torch.eye(3)[[0, 1, 2, 0, 1, 2]][None]
        return Examples(x[:, :6], y, torch.ones(1, 6, dtype=torch.bool)), x[:, 6:]
    episodes = family.episodes(8, EpisodeSpec.fixed(2, 10, ways=3), stream("mechanisms"))
    return episodes.support, episodes.query.x


@torch.no_grad()
def answers(learner):
    family = learner.family
    if family.kind == "control":
        *_, last = learner.practise(torch.tensor([GOALS[family.name]]), 20, 1, stream(0))
        return last.rewards
    support, x = support_and_queries(family)
    predictor = learner.answer(support)
    mixture = predictor.distribution(x)
    if mixture is None:
        return predictor.outputs(x).log_softmax(-1).clamp_min(-50)
    return torch.stack([mixture.mean, mixture.std()])


def assert_unlike(first, second, by):
    assert first.isfinite().all() and second.isfinite().all()
    assert (first - second).abs().max() > by


def test_every_learner_has_a_mechanism_here():
    tested = {type(recipe_for(name).build()) for name in WHILE_ADAPTING | IN_TRAINING}
    assert tested == {*LEARNERS.values(), *COUNTERPARTS}


@pytest.mark.parametrize("name", WHILE_ADAPTING)
def test_a_model_answers_otherwise_without_its_mechanism(name):
    if name in ("sinusoid/offset", "sinusoid/pooled"):  # these ship only inside fits to tables
        learner = recipe_for(name).build().eval()
        learner.estimate(learner.family)
    else:
        learner = engine.load(name, device="cpu").learner
    whole = answers(learner)
    assert torch.equal(whole, answers(learner))
    with torch.no_grad():
        WHILE_ADAPTING[name][1](learner)
    assert_unlike(whole, answers(learner), by=0.01)


@pytest.mark.parametrize("name", IN_TRAINING)
def test_training_without_its_mechanism_makes_another_model(name):
    recipe = recipe_for(name).changed(stages=[Train(iterations=12, tasks=4, validations=0)])
    results = []
    for change in (lambda learner: None, IN_TRAINING[name][1]):
        change(learner := recipe.build())
        Trainer(recipe, learner, torch.device("cpu")).run()
        results.append(answers(learner)[0])
    assert_unlike(*results, by=1e-3)


@pytest.mark.parametrize("family", ["waves", "sinusoid", "sine-line", "amplitude", "gp-rbf"])
def test_mamls_weights_are_those_of_plain_gradient_steps_on_all_of_them(family):
    """The rule under Methods, written out anew from the card and the starting weights."""
    model = engine.load(f"{family}/maml", device="cpu")
    network, rates = model.card.recipe.options["network"], model.learner.rates()
    x, y = (torch.tensor(v, dtype=torch.float32) for v in model.family.task(3).points(8, 0))
    start = model.adapt([], [], steps=0).weights
    weights = {name: torch.tensor(value, requires_grad=True) for name, value in start.items()}
    for _ in range(10):
        hidden = network["input_gain"] * x[:, None]
        for layer in ("layer0", "layer1", "layer2"):
            hidden = (hidden @ weights[f"{layer}_weight"] + weights[f"{layer}_bias"]).tanh()
        outputs = network["output_gain"] * (hidden @ weights["head_weight"] + weights["head_bias"])
        grads = torch.autograd.grad((outputs[:, 0] - y).square().mean(), list(weights.values()))
        weights = {n: w - rates[n] * g for (n, w), g in zip(weights.items(), grads, strict=True)}
    adapted = model.adapt(x, y, steps=10).weights
    assert adapted.keys() == weights.keys()
    for name, value in adapted.items():
        assert not np.array_equal(value, start[name]), name
        np.testing.assert_allclose(value, weights[name].detach(), atol=1e-4)
