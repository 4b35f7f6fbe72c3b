"""Recipes of the from-scratch track of Omniglot and miniImageNet.

Every learner starts from random weights, with the same Conv4, augmentation and outer optimiser,
and trains by its own objective. The numbers of iterations differ so that the processor time does
not: `python -m benchmarks.budgets` measures how many fit.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.networks.mlp import MLPSettings
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import EpisodeSpec

BUDGET_MINUTES = {"omniglot": 20, "mini-imagenet": 45}  # of one core, for each ranked model

OUTER = Train(
    learning_rate=4e-3,
    log_learning_rate=0.01,
    weight_decay=0.05,
    clip=1.0,
    muon=True,
    precision="bfloat16",
    validations=0,
    validation_tasks=1,
)
GRADIENT = {"steps": 2, "test_steps": 3, "step_size": 0.1}
# A first-order gradient cannot see how a step changes the features, and learns far more slowly
# through a second step. The body's step sizes are then never learned, so they start small.
FIRST_ORDER = GRADIENT | {"steps": 1, "step_size": 0.02}
SETTLE = Tune(tasks=250, shape=EpisodeSpec.fixed(5, 1))  # so that the safety net rarely acts
FIVE_WAYS = EpisodeSpec(shots=(1, 5), queries=(4, 4), favour_few=True)

ZERO_HEAD = "Its head starts at zero, so the first step moves the head alone."
NOTES = {
    "finetune": "Trained as an ordinary cosine classifier of the training classes. Its step "
    f"sizes are searched on validation classes. {ZERO_HEAD}",
    "nearest": "It uses the features of the fine-tuning model, unchanged.",
    "maml": ZERO_HEAD,
    "fomaml": f"{ZERO_HEAD} It trains with that one step, and takes three when tested.",
    "metasgd": ZERO_HEAD,
    "reptile": ZERO_HEAD,
    "meta-lstm": "Its LSTM has 6 units, where the paper's has 20, and it takes 3 steps.",
    "relation": "Its relation module is dense, where the paper's is convolutional.",
    "snail": "Its convolutions are narrower than the paper's.",
    "mann": "Its controller is smaller than the paper's, and reads a Conv4 in place of pixels.",
    "metanet": "Only its dense layers have fast weights, and they are narrower than the paper's.",
    "statistician": "Its decoder is a perceptron, where the paper's is convolutional.",
}


class Plan(NamedTuple):
    """How one learner spends its budget."""

    iterations: int
    shape: EpisodeSpec
    tasks: int = 1
    options: dict[str, Any] = {}  # noqa: RUF012
    tune: Tune | None = None
    note: str = ""
    outer: Train = OUTER
    # If its step sizes are shrunk after training, the most classes that it is tested on.
    steps_for_ways: int | None = None
    learns_steps: bool = False  # true if training sets its step sizes, and no search does


def _gradient_steps(
    iterations: int, shape: EpisodeSpec, ways: int, options: dict[str, Any] = GRADIENT, **more: Any
) -> Plan:
    plan = Plan(iterations, shape, options=options, tune=SETTLE, **more)
    return plan._replace(steps_for_ways=ways, learns_steps=True)


def _shrinking(ways: int) -> Tune:
    """Return the stage that shrinks step sizes, on 2,000 queries of the hardest episodes."""
    shape = EpisodeSpec(ways=(ways, ways), shots=(2, 5), queries=(4, 4))
    return Tune(tasks=500 // ways, shape=shape, shrink=True)


def _with_more_shots(train: Train) -> tuple[Train, ...]:
    """Spend the last fifth of the time on 1 to 5 shots, if the stage has only one.

    One shot trains features fastest, but step sizes that are learned on it overshoot with more.
    """
    if train.shape.shots[1] > 1:
        return (train,)
    ways = min(train.shape.ways[1] // 2, 12)
    shape = EpisodeSpec(ways=(ways, ways), shots=(1, 5), queries=(3, 3), favour_few=True)
    first, second = (round(share * train.iterations) for share in (0.8, 0.15))
    gentle = train.learning_rate / 10
    return (
        train.changed(iterations=first),
        train.changed(iterations=second, shape=shape, learning_rate=gentle),
    )


def _recipes(family: str, plans: dict[str, Plan]) -> Iterator[Recipe]:
    for name, plan in plans.items():
        learner, _, variant = name.partition("@")
        train = plan.outer.changed(iterations=plan.iterations, tasks=plan.tasks, shape=plan.shape)
        ways, tuning = plan.steps_for_ways, (plan.tune,) if plan.tune else ()
        stages = [*(_with_more_shots(train) if plan.learns_steps else [train]), *tuning]
        # Shrinking comes last, because it makes only a few tries and needs a stable start.
        stages += [_shrinking(ways)] if ways else []
        recipe = Recipe(
            family=family,
            learner=learner,
            variant=variant or None,
            options=plan.options,
            stages=tuple(stages),
            note=f"Trained from random weights. {plan.note or NOTES.get(learner, '')}".strip(),
        )
        yield recipe
        if learner == "finetune":
            yield Recipe(
                family=family,
                learner="nearest",
                start_from=recipe.name,
                stages=tuning,
                note=NOTES["nearest"],
            )


def _omniglot() -> Iterator[Recipe]:
    pairs, wide = (
        EpisodeSpec.fixed(1, 1, 32),
        EpisodeSpec.fixed(1, 1, 64),
    )
    search = Tune(tasks=16, shape=EpisodeSpec(ways=(20, 20), shots=(1, 3), queries=(4, 4)))
    confidence = Tune(tasks=40, shape=EpisodeSpec(ways=(10, 10), shots=(1, 3), queries=(3, 3)))
    few_shots = EpisodeSpec(ways=(24, 24), shots=(1, 3), queries=(2, 2), favour_few=True)
    snail = {"keys": 128, "values": 16, "filters": 8, "length": 32}
    taml = GRADIENT | {"steps": 1}
    perceptron = MLPSettings(hidden=(256, 128, 64, 64), input_gain=1 / 255)
    dense = OUTER.changed(dense_muon=True, learning_rate=2e-3)
    # Without normalisation, learned step sizes run away, and a third step overshoots.
    unnormalised = {"step_size": 0.01, "learn_step_sizes": False, "test_steps": 2}
    no_conv = "It has the MAML paper's 256-128-64-64 perceptron, here with no normalisation."

    def with_penalty(iterations: int, penalty: str, **options: Any) -> Plan:
        note = f"Each of five classes has a head of its own. It has {penalty}."
        return _gradient_steps(iterations, FIVE_WAYS, 5, taml | options, tasks=2, note=note)

    return _recipes(
        "omniglot",
        {
            "finetune": Plan(24_500, EpisodeSpec.fixed(1, 1, 16), 4, GRADIENT, search),
            "maml": _gradient_steps(23_000, pairs, 20),
            "fomaml": _gradient_steps(62_000, pairs, 20, FIRST_ORDER),
            "metasgd": _gradient_steps(26_500, pairs, 20),
            "anil": _gradient_steps(34_000, wide, 20),
            "reptile": Plan(
                35_000, EpisodeSpec.fixed(1, 1, 16), 1, GRADIENT | {"steps": 4}, search
            ),
            "meta-lstm": _gradient_steps(13_000, pairs, 20, GRADIENT | {"steps": 3}),
            "taml": with_penalty(16_000, "the entropy penalty"),
            "taml@inequality": with_penalty(
                16_000, "the Theil index as its penalty", form="inequality"
            ),
            "taml@no-penalty": with_penalty(16_000, "no penalty, so it is MAML", weight=0.0),
            "protonet": Plan(37_000, wide),
            "np": Plan(36_000, wide),
            "siamese": Plan(30_500, wide),
            "matching": Plan(29_500, few_shots),
            "relation": Plan(40_000, EpisodeSpec.fixed(1, 2, 32), tune=confidence),
            "memory": Plan(34_000, wide, tune=confidence),
            "statistician": Plan(
                28_500, EpisodeSpec.fixed(1, 4, 24), 1, {"hidden": 256}, confidence
            ),
            "snail": Plan(24_500, FIVE_WAYS, 3, snail),
            "mann": Plan(11_500, FIVE_WAYS, 4, {"units": 128, "slots": 64, "heads": 2}),
            "metanet": Plan(18_000, FIVE_WAYS, 2),
            "maml@no-conv": _gradient_steps(
                52_000,
                EpisodeSpec.fixed(1, 2, 64),
                20,
                GRADIENT | unnormalised | {"network": perceptron},
                note=no_conv,
                outer=dense.changed(learning_rate=2.5e-3),
            ),
            "protonet@no-conv": Plan(
                74_000,
                EpisodeSpec.fixed(1, 1, 128),
                1,
                {"network": perceptron},
                None,
                no_conv,
                dense,
            ),
        },
    )


def _mini_imagenet() -> Iterator[Recipe]:
    episodes, few = EpisodeSpec.fixed(1, 3, 16), EpisodeSpec.fixed(1, 3, 12)
    few_shots = EpisodeSpec(ways=(10, 10), shots=(1, 3), queries=(3, 3), favour_few=True)
    search = Tune(tasks=20, shape=EpisodeSpec(shots=(1, 5), queries=(8, 8)))
    projected = "A linear layer takes the Conv4's features to 64 numbers, which its LSTMs read."
    return _recipes(
        "mini-imagenet",
        {
            # The search minimises a loss, which on photos favours steps that are sure but unstable.
            "finetune": Plan(
                42_000, EpisodeSpec.fixed(1, 1, 16), 2, GRADIENT, search, steps_for_ways=5
            ),
            "maml": _gradient_steps(31_500, few, 5),
            "fomaml": _gradient_steps(74_000, few, 5, FIRST_ORDER),
            "meta-lstm": _gradient_steps(17_500, few, 5, GRADIENT | {"steps": 3}),
            "protonet": Plan(40_000, episodes),
            "np": Plan(46_000, episodes),
            "matching": Plan(43_000, few_shots, options={"embedding": 64}, note=projected),
        },
    )


RECIPES = (*_omniglot(), *_mini_imagenet())
