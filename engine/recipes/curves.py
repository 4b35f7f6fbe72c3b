"""Recipes for MAML, its rivals and the latent neural process on curves."""

from collections.abc import Iterator
from typing import Any

from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import Shape

# What brings each family's inputs and values to a size that suits a network.
GAINS: dict[str, dict[str, float]] = {
    "sinusoid": {"input_gain": 1.0, "output_gain": 2.0},
    "amplitude": {"input_gain": 1.0, "output_gain": 1.0},
    "sine-line": {"input_gain": 1.0, "output_gain": 3.0},
    "gp-rbf": {"input_gain": 5.0, "output_gain": 1.0},
}

# Each gradient learner's best outer learning rate and first inner step size on sinusoid's
# validation tasks, from the one grid of benchmarks/tuning.py. Step sizes are then learned or
# searched anew for each family.
TUNED = {
    "maml": (0.01, 0.1),
    "fomaml": (0.01, 0.001),
    "finetune": (0.01, 0.01),
    "metasgd": (0.01, 0.001),
    "anil": (0.01, 0.1),
    "reptile": (0.01, 0.1),
}
ITERATIONS = {"sinusoid": 8000, "amplitude": 1500, "sine-line": 6000, "gp-rbf": 2000}
LATENTS = {"amplitude": 1, "gp-rbf": 32}  # one is enough for an amplitude, and can be a slider

MAML_NOTE = (
    "Unlike the paper's recipe, it trains with 5 inner steps on support sets of mixed sizes, "
    "learns a step size for each layer, has SiLU units and 10 extra inputs that adapt like "
    "weights, and shortens any step that would overshoot."
)
RIVAL_NOTE = "It has the same network and guarded inner loop as MAML, and was tuned alike."


def gradient_options(family: str, learner: str = "maml") -> dict[str, Any]:
    """The one network and inner loop that all gradient learners of a family share."""
    rough = family == "gp-rbf"
    network = {"hidden": (40, 40, 40), "input_gain": 2.0} if rough else {"hidden": (40, 40)}
    return {"network": GAINS[family] | network, "step_size": _tuned(learner)[1]}


def gradient_shape(family: str) -> Shape:
    if family == "gp-rbf":  # these curves take many more points to pin down
        return Shape(shots=(1, 30), queries=(20, 20))
    return Shape(shots=(1, 10))


def gradient_recipe(family: str, learner: str) -> Recipe:
    shape = gradient_shape(family)
    train = Train(
        iterations=ITERATIONS[family],
        shape=shape,
        learning_rate=_tuned(learner)[0],
        clip=1.0,
        validation_tasks=1000,
    )
    tune = Tune(shape=Shape(shots=(1, max(shape.shots[1], 20)), queries=(20, 20), favour_few=True))
    return Recipe(
        family=family,
        learner=learner,
        options=gradient_options(family, learner),
        stages=(tune,) if learner == "scratch" else (train, tune),
        note=MAML_NOTE if learner == "maml" else RIVAL_NOTE,
    )


def _tuned(learner: str) -> tuple[float, float]:
    return TUNED["finetune" if learner == "scratch" else learner]


def _recipes(family: str) -> Iterator[Recipe]:
    for learner in (*TUNED, "scratch"):
        yield gradient_recipe(family, learner)
    shape = Shape(shots=(0, 50), queries=(24, 24), favour_few=True)
    iterations = 5000 if family == "amplitude" else 30_000
    train = Train(iterations=iterations, tasks=32, shape=shape, learning_rate=5e-3, clip=1.0)
    yield Recipe(
        family=family,
        learner="np",
        options=GAINS[family] | {"latents": LATENTS.get(family, 8)},
        stages=(train, Tune(tasks=6000, shape=shape.changed(shots=(1, 50)))),
    )
    yield Recipe(family=family, learner="bayes")


PAPER = Recipe(
    family="sinusoid",
    learner="maml",
    variant="paper",
    options={
        "network": {"hidden": (40, 40), "activation": "relu", "context": 0, "initial_std": 0.01},
        "steps": 1,
        "step_size": 0.01,
        "learn_step_sizes": False,
        "guarded": False,
    },
    stages=(
        Train(
            iterations=70_000,
            shape=Shape.fixed(shots=10, queries=10),
            learning_rate=1e-3,
            schedule="constant",
            clip=None,
            validations=0,
        ),
        Tune(shape=Shape(shots=(5, 10), queries=(20, 20))),  # bands only; it diverges on fewer
    ),
    note="The paper's own recipe: a 1-40-40-1 ReLU network, one inner step of 0.01 on 10 points, "
    "70,000 iterations. Nothing guards its steps, so it can diverge on fewer points.",
)

RECIPES = (*(recipe for family in GAINS for recipe in _recipes(family)), PAPER)
