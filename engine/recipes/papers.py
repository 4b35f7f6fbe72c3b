"""Recipes that follow the MAML paper's image experiments, for as long as a processor allows."""

from engine.networks.conv import ConvSettings
from engine.recipes.schema import Recipe, Train, Tune
from engine.tasks.episode import EpisodeSpec

SCHEDULE = 60_000  # the paper's iterations
WAYS = 5

STRIDED = ConvSettings(
    channels=(64, 64, 64, 64),
    strided=4,
    normalisation="support",
    readout="mean",
    ways=WAYS,
    output_gain=1.0,
)
POOLED = STRIDED.changed(channels=(32, 32, 32, 32), strided=0, cells=5, readout="flat")
PLAIN_STEPS = {"learn_step_sizes": False, "safety_net": False}
ADAM = Train(
    learning_rate=1e-3,
    schedule="constant",
    clip=None,
    unaugmented=True,
    validations=0,
    validation_tasks=1,
)


def _maml(
    family: str, network: ConvSettings, steps: tuple[int, int], step_size: float, train: Train
) -> Recipe:
    # The authors' code sums the loss over the classes, where Fewsight averages it.
    inner = {"steps": steps[0], "test_steps": steps[1], "step_size": step_size * WAYS}
    return Recipe(
        family=family,
        learner="maml",
        variant="paper",
        options={"network": network} | inner | PLAIN_STEPS,
        stages=(train,),
        note=f"The paper's network and 5-way 1-shot settings, for {train.iterations:,} of its "
        f"{SCHEDULE:,} iterations ({train.iterations / SCHEDULE:.0%}). Queries are normalised by "
        "the support set's statistics, where the paper's use their own.",
    )


RECIPES = (
    _maml(
        "omniglot",
        STRIDED,
        (1, 3),
        0.4,
        ADAM.changed(iterations=13_200, tasks=32, shape=EpisodeSpec.fixed(1, 1), chunk=8),
    ),
    _maml(
        "mini-imagenet",
        POOLED,
        (5, 10),
        0.01,
        ADAM.changed(
            iterations=6600,
            tasks=4,
            shape=EpisodeSpec.fixed(1, 15),
            chunk=1,
            clip=10.0,
            precision="bfloat16",
        ),
    ),
    Recipe(
        family="mini-imagenet",
        learner="finetune",
        variant="paper",
        options={"network": POOLED, "test_steps": 10, "step_size": 0.05} | PLAIN_STEPS,
        stages=(
            ADAM.changed(
                iterations=13_500, tasks=6, shape=EpisodeSpec.fixed(1, 1), precision="bfloat16"
            ),
            Tune(tasks=20, shape=EpisodeSpec(shots=(1, 5), queries=(8, 8))),
        ),
        note="The baseline of Ravi and Larochelle (2017): an ordinary classifier, trained without "
        "augmentation, then a new random head and steps of one searched size on every layer.",
    ),
)
