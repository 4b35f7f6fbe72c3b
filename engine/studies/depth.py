"""The study of depth: deeper networks with the same number of parameters."""

from collections.abc import Iterator

from engine.recipes import recipe_for
from engine.studies.base import SEEDS, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import (
    TASK_CONDITIONED,
    TASKS,
    drawn,
    oracle_recipe,
    point,
    scored,
    short_recipe,
    trained,
)
from engine.studies.reading import change, lowest, rounded
from engine.studies.records import Findings, TrialResult
from engine.tasks.linear import SINUSOID

PARAMETERS = 3000
DEPTHS = (1, 2, 3, 4, 5)
LEARNING_RATE = 0.005
SERIES = {  # inner steps, iterations
    "one-step": (1, 1200),
    "three-steps": (3, 600),
    "oracle": (0, 2000),
}


def widths(depth: int, inputs: int) -> tuple[int, ...]:
    """Return `depth` equal hidden widths that bring the network closest to PARAMETERS."""

    def excess(width: int) -> int:
        return abs((inputs + 2) * width + (depth - 1) * (width + 1) * width + 1 - PARAMETERS)

    return (min(range(1, 1025), key=excess),) * depth


def deepened(lab: Lab, series: str, depth: int, seed: int) -> TrialResult:
    """Train and score one series' network at one depth, with one seed."""
    steps, iterations = SERIES[series]
    if steps:
        family, network = SINUSOID, recipe_for("sinusoid/maml").options["network"]
        network = network | {"hidden": widths(depth, 1)}
        recipe = short_recipe(lab, "maml", seed, iterations, network=network, steps=steps)
    else:
        family, recipe = TASK_CONDITIONED, oracle_recipe(lab, seed, iterations, widths(depth, 3))
    learner = trained(lab, recipe.with_training(learning_rate=LEARNING_RATE), family)
    errors = scored(learner, drawn(family, 10, lab.scaled(TASKS)), steps)
    return TrialResult(points=(point("depth", series, depth, errors),))


def trials() -> Iterator[Trial]:
    """Return a trial for each series, depth and seed."""
    return (Trial(deepened, (s, d, seed)) for s in SERIES for d in DEPTHS for seed in SEEDS)


def answer(findings: Findings) -> list[str]:
    """Report whether depth helps MAML and the oracle, and compare that with Finn and Levine."""
    lines = findings.lines("depth")
    gains = {name: line[1].value / line[lowest(line)].value for name, line in lines.items()}
    helped = {name: change(line[1], line[lowest(line)]) < 0 for name, line in lines.items()}
    oracle = (
        f"the oracle's by {rounded(gains['oracle'])}" if helped["oracle"] else "not the oracle's"
    )
    verdict = (
        f"Yes: depth divides one-step MAML's error by {rounded(gains['one-step'])}, and {oracle}."
        if helped["one-step"]
        else "Not here: no deeper one-step MAML clearly beats a single hidden layer."
    )
    sentences = [
        f"{title_of(name)}: {rounded(line[1])} with one hidden layer, {rounded(line[2])} with two, "
        f"and lowest with {int(lowest(line))}, at {rounded(line[lowest(line)])}."
        for name, line in lines.items()
    ]
    paper = "Finn and Levine found that MAML gains from depth, and that an oracle needs one layer. "
    agrees = [helped["one-step"], not helped["oracle"]]
    paper += (
        "Both hold here."
        if all(agrees)
        else "Neither holds here."
        if not any(agrees)
        else (
            f"Only the {'first' if agrees[0] else 'second'} holds here, with this short training."
        )
    )
    if lines["oracle"][1].high < min(estimate.low for estimate in lines["one-step"].values()):
        paper += " Still, an oracle with one layer beats one-step MAML at any depth."
    return [verdict, *sentences, paper]


STUDY = Study(
    name="depth",
    question="Does MAML need depth?",
    method="Every network has about 3,000 parameters and meets 1,000 ten-shot sine waves. MAML is "
    "trained and tested with one inner step (1,200 iterations) or three (600). The oracle is told "
    "each task's amplitude and phase (2,000). All share one learning rate, and there are three "
    "seeds. Training this short measures how readily a network learns, not only what it can "
    "represent. After Finn and Levine (2018), who use cubics.",
    panels=(Panel(name="depth", title="The same parameters, more layers", x="Hidden layers"),),
    trials=trials,
    answer=answer,
)
