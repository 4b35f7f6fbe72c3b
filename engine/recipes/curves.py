"""Recipes for MAML, its relatives and its simple rivals on curves."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import EpisodeSpec

# What brings each family's inputs and values to a size that suits a network.
GAINS: dict[str, dict[str, float]] = {
    "waves": {"input_gain": 1.0, "output_gain": 2.0},
    "sinusoid": {"input_gain": 1.0, "output_gain": 2.0},
    "amplitude": {"input_gain": 1.0, "output_gain": 1.0},
    "sine-line": {"input_gain": 1.0, "output_gain": 3.0},
    "gp-rbf": {"input_gain": 5.0, "output_gain": 1.0},
}


class Tuned(NamedTuple):
    """Holds the settings that were searched for one gradient learner."""

    activation: str
    muon: bool
    step_size: float  # where it starts; it is then learned or searched anew for each family


LEARNING_RATE = 0.015
# Each gradient learner's best cell on sinusoid's validation tasks, from benchmarks/tuning.py.
TUNED = {
    "maml": Tuned("tanh", True, 0.004),
    "fomaml": Tuned("tanh", True, 0.004),
    "finetune": Tuned("silu", False, 0.001),
    "metasgd": Tuned("tanh", True, 0.004),
    "anil": Tuned("tanh", True, 0.004),
    "cavia": Tuned("silu", True, 0.004),
    "reptile": Tuned("tanh", True, 0.004),
}
ITERATIONS = {
    "waves": 3000,
    "sinusoid": 10_000,
    "amplitude": 1000,
    "sine-line": 7000,
    "gp-rbf": 2500,
}
SHAPES = {
    "waves": EpisodeSpec(shots=(1, 4), favour_few=True),  # as many as a visitor clicks
    "gp-rbf": EpisodeSpec(shots=(1, 30), queries=(20, 20), favour_few=True),
}

NOTES = {
    "maml": "All its weights adapt by plain gradient steps. Unlike the paper's recipe, it has "
    "three hidden layers of tanh units, trains with several inner steps on support sets of mixed "
    "sizes, and learns a step size for each layer.",
    "cavia": "It has a network of MAML's size, and extra inputs, which alone adapt.",
    "metasgd": "It has MAML's network and training. Unlike the paper's, its step sizes stay "
    "positive.",
    "scratch": "It has MAML's network, and a step size for each layer from validation tasks.",
    "scratch-adam": "It has MAML's network, and takes 100 steps of a size from validation tasks.",
    "multitask": "It has 47 features, and trains on 100 points of each task.",
}
LOUDER_NOTE = "It assumes more noise for points that its own could never produce."
RIVAL_NOTE = "It has a network of MAML's size and as many training tasks, and was tuned alike."
# Where curves average to about zero, pooled training only wears a network's features down.
FLAT = ("waves", "amplitude", "sine-line", "gp-rbf")
FLAT_TRAVEL = 0.12  # the learning rate times the iterations
FLAT_NOTE = (
    "It has the same network and as many training tasks as MAML. These curves average to about "
    "zero, so pooling teaches little, and its learning rate is low to keep its features alive."
)


def network_for(family: str, activation: str) -> dict[str, Any]:
    """Return the one size of network that all gradient learners of a family have."""
    network: dict[str, Any] = GAINS[family] | {"hidden": (40, 40, 40), "activation": activation}
    rough = family == "gp-rbf"
    # Units that level off, each at its own place, let a step bend a curve near one point only.
    bends = {"bends": 2.0 if rough else 5.0} if activation == "tanh" else {}
    return network | bends | ({"input_gain": 2.0} if rough else {})


def gradient_options(family: str, learner: str) -> dict[str, Any]:
    """Return a gradient learner's network and inner steps on a family of curves."""
    # With nothing learned from other tasks, it is the local bends that keep a curve sensible.
    unschooled = learner not in TUNED or (learner == "finetune" and family in FLAT)
    network = network_for(family, "tanh" if unschooled else TUNED[learner].activation)
    if learner == "cavia":  # the better of 5 and 20 on each family's validation tasks
        network["context"] = 5 if family == "amplitude" else 20
    options: dict[str, Any] = {"network": network}
    if learner in TUNED:
        # Larger outputs bend the loss more sharply, by the square of their size.
        sharper = max(GAINS[family]["output_gain"] / GAINS["sinusoid"]["output_gain"], 1) ** 2
        options["step_size"] = float(f"{TUNED[learner].step_size / sharper:.2g}")
    if family == "waves":  # steps that it has not practised would chase a visitor's wild points
        options["steps"] = 10
    return options


def gradient_recipe(family: str, learner: str) -> Recipe:
    """Return the recipe of a gradient learner. One that is not in TUNED is not trained."""
    stages: list[Train | Tune] = [_tune(family)]
    if tuned := TUNED.get(learner):
        train = Train(
            iterations=ITERATIONS[family],
            shape=SHAPES.get(family, EpisodeSpec(shots=(1, 10))),
            learning_rate=LEARNING_RATE,
            dense_muon=tuned.muon,
            clip=1.0,
            validations=0,
        )
        stages.insert(0, train)
    recipe = Recipe(
        family=family,
        learner=learner,
        options=gradient_options(family, learner),
        stages=tuple(stages),
        note=NOTES.get(learner, RIVAL_NOTE),
    )
    if learner == "finetune" and family in FLAT:
        return recipe.with_training(learning_rate=FLAT_TRAVEL / ITERATIONS[family]).changed(
            note=FLAT_NOTE
        )
    return recipe


def _tune(family: str) -> Tune:
    if family == "waves":  # with few points, the safest step size for fine-tuning is almost none
        return Tune(tasks=6000, shape=EpisodeSpec(shots=(1, 20), queries=(20, 20)))
    most = 30 if family == "gp-rbf" else 20
    return Tune(shape=EpisodeSpec(shots=(1, most), queries=(20, 20), favour_few=True))


def _recipes(family: str) -> Iterator[Recipe]:
    for learner in (*TUNED, "scratch", "scratch-adam"):
        yield gradient_recipe(family, learner)
    pretraining = Train(
        iterations=3000,
        tasks=16,
        shape=EpisodeSpec.fixed(shots=50, queries=50),
        learning_rate=5e-3,
        clip=1.0,
        validations=0,
    )
    yield Recipe(
        family=family,
        learner="multitask",
        options={"input_gain": GAINS[family]["input_gain"], "louder": True},
        stages=(pretraining, _tune(family)),
        note=f"{NOTES['multitask']} {LOUDER_NOTE}",
    )
    yield Recipe(
        family=family,
        learner="ebgp",
        options={"louder": True},
        stages=(_tune(family),),
        note=LOUDER_NOTE,
    )
    if family != "amplitude":
        yield Recipe(family=family, learner="gp", stages=(Tune(),))
    yield Recipe(family=family, learner="bayes")


def _paper(learner: str, note: str) -> Recipe:
    train = Train(
        iterations=70_000,
        shape=EpisodeSpec.fixed(shots=10, queries=10),
        learning_rate=1e-3,
        schedule="constant",
        clip=None,
        validations=0,
    )
    return Recipe(
        family="sinusoid",
        learner=learner,
        variant="paper",
        options={
            "network": {"hidden": (40, 40), "activation": "relu", "initial_std": 0.01},
            "steps": 1,
            "step_size": 0.001,
            "learn_step_sizes": False,
        },
        stages=(train, Tune(shape=EpisodeSpec(shots=(1, 10), queries=(20, 20)))),
        note=f"The paper's own recipe: a 1-40-40-1 ReLU network and 70,000 iterations, {note}",
    )


RECIPES = (
    *(recipe for family in GAINS for recipe in _recipes(family)),
    _paper(
        "maml",
        "with one inner step on 10 points. Its size is 0.001, as in the authors' code; the "
        "text's 0.01 diverges.",
    ),
    _paper("finetune", "on all tasks pooled. One step size is then tuned on validation tasks."),
)
