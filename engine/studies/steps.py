"""The study of taking more gradient steps at test time than in training."""

from collections.abc import Iterator

from engine.models.model import Model
from engine.studies.base import SEEDS, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import (
    TASK_CONDITIONED,
    TASKS,
    by_step,
    drawn,
    oracle_recipe,
    point,
    scored,
    trained,
)
from engine.studies.reading import change, lowest, rounded
from engine.studies.records import Findings, Line, TrialResult

LEARNERS = ("maml", "finetune", "scratch")
TRAINED = 5  # the shipped MAML's inner steps
STEPS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100)
PANELS = (
    Panel(name="sinusoid", title="Sine waves, no noise", x="Gradient steps", log_x=True),
    Panel(name="sine-line", title="Sines or lines, noisy", x="Gradient steps", log_x=True),
)


def stepping(lab: Lab, name: str) -> TrialResult:
    """Score a shipped model after each number of gradient steps."""
    learner = Model.load(name, device="cpu").learner
    scores = by_step(learner, drawn(learner.family, 5, lab.scaled(TASKS)), STEPS)
    family, series = name.split("/")
    return TrialResult(points=tuple(point(family, series, *item) for item in scores.items()))


def oracle(lab: Lab, seed: int) -> TrialResult:
    """Train and score the task-conditioned oracle, which takes no steps and so is a flat line."""
    learner = trained(lab, oracle_recipe(lab, seed, 6000, (40, 40, 40)), TASK_CONDITIONED)
    errors = scored(learner, drawn(TASK_CONDITIONED, 5, lab.scaled(TASKS)), steps=0)
    return TrialResult(points=tuple(point("sinusoid", "oracle", x, errors) for x in (1, STEPS[-1])))


def trials() -> Iterator[Trial]:
    """Yield a trial for each shipped model, and one for each seed of the oracle."""
    for name in (f"{panel.name}/{learner}" for panel in PANELS for learner in LEARNERS):
        yield Trial(stepping, (name,), reads=(name,))
    for seed in SEEDS:
        yield Trial(oracle, (seed,))


def answer(findings: Findings) -> list[str]:
    """Report whether more steps help or overfit, on clean and on noisy points."""
    clean, noisy = (findings.lines(panel.name) for panel in PANELS)
    effects = {-1: "help", 0: "make no clear difference", 1: "overfit"}
    first, second = (
        effects[change(s["maml"][TRAINED], s["maml"][STEPS[-1]])] for s in (clean, noisy)
    )
    verdict = (
        f"Past the {TRAINED} that MAML trained with, more steps {first} on clean points, and "
        f"{second} on noisy ones."
    )
    oracle = f"The oracle, which is told the task, has an error of {rounded(clean['oracle'][1])}."
    return [verdict, *(_course(name, clean[name], noisy[name]) for name in LEARNERS), oracle]


def _course(name: str, clean: Line, noisy: Line) -> str:
    def told(line: Line) -> str:
        best, last = lowest(line), STEPS[-1]
        ends = f"{rounded(line[TRAINED])} at {TRAINED} steps and {rounded(line[last])} at {last}"
        dips = best not in (TRAINED, last) and rounded(line[best]) != rounded(line[last])
        rise = ", so it overfits" * (change(line[best], line[last]) > 0)
        return ends + f" (lowest at {int(best)}: {rounded(line[best])}{rise})" * dips

    return f"{title_of(name)} has an error of {told(clean)}; with noise, {told(noisy)}."


STUDY = Study(
    name="steps",
    question="Do more gradient steps help or overfit?",
    method="The shipped models take up to 100 steps on the same 5 points of 1,000 test tasks; MAML "
    "was trained with 5. The oracle is a network of the same size that is told each sine's "
    "amplitude and phase, trained with three seeds. After Finn and Levine (2018).",
    panels=PANELS,
    trials=trials,
    answer=answer,
)
