"""The study of taking more gradient steps at test time than in training."""

from collections.abc import Iterator
from itertools import product

from engine.models.model import Model
from engine.recipes import recipe_for
from engine.studies.base import SEEDS, Chart, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import (
    TASKS,
    by_step,
    drawn,
    point,
    scored,
    short_recipe,
    task_conditioned,
    trained,
)
from engine.studies.optimisers import best_first
from engine.studies.reading import change, grouped, lowest, rounded
from engine.studies.records import Findings, TrialResult
from engine.tasks.linear import SINUSOID

LEARNERS = ("maml", "finetune", "scratch")
SHOTS, VALIDATION_TASKS = 5, 200
TRAINED = recipe_for("sinusoid/maml").options["steps"]
STEPS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100)
PANELS = (
    Panel(name="sinusoid", title="Sine waves", x="Gradient steps", log_x=True),
    Panel(name="sine-line", title="Noisy sines or lines", x="Gradient steps", log_x=True),
    Panel(name="gp-rbf", title="Smooth random curves", x="Gradient steps", log_x=True),
)


def best_by_steps(lab: Lab, name: str) -> TrialResult:
    """Score a shipped model after each number of steps, of the best optimiser for that number."""
    learner, (family, series) = Model.load(name, device="cpu").learner, name.split("/")
    validation = drawn(learner.family, SHOTS, lab.scaled(VALIDATION_TASKS), "validation")
    best = {each.steps: each for each in reversed(best_first(learner, validation, STEPS))}
    tests = drawn(learner.family, SHOTS, lab.scaled(TASKS))
    errors = {one: by_step(one, tests, STEPS) for one in {each.learner for each in best.values()}}
    return TrialResult(
        points=tuple(
            point(family, series, steps, errors[each.learner][steps], each.optimiser)
            for steps, each in sorted(best.items())
        )
    )


def oracle(lab: Lab, seed: int) -> TrialResult:
    """Train and score the task-conditioned oracle, which takes no steps and so is a flat line."""
    family, network = task_conditioned(SINUSOID), recipe_for("sinusoid/maml").options["network"]
    learner = trained(
        lab, short_recipe(lab, "sinusoid/finetune", seed, 6000, network=network), family
    )
    errors = scored(learner, drawn(family, SHOTS, lab.scaled(TASKS)), steps=0)
    return TrialResult(points=tuple(point("sinusoid", "oracle", x, errors) for x in (1, STEPS[-1])))


def trials() -> Iterator[Trial]:
    """Yield a trial for each shipped model, and one for each seed of the oracle."""
    for name in (f"{panel.name}/{learner}" for panel, learner in product(PANELS, LEARNERS)):
        yield Trial(best_by_steps, (name,), reads=(name,))
    for seed in SEEDS:
        yield Trial(oracle, (seed,), trains=("sinusoid/maml", "sinusoid/finetune"))


def answer(findings: Findings) -> list[str]:
    """Report whether more steps help or overfit, on each family."""
    effects = ("make no clear difference on", "overfit on", "help on")
    found = grouped((effects[_growth(findings, "maml", p)], p.title.lower()) for p in PANELS)
    told = rounded(findings.lines("sinusoid")["oracle"][1])
    return [
        f"Past the {TRAINED} that MAML trained with, more steps {found}.",
        *(
            f"{panel.title}, from {TRAINED} steps to {STEPS[-1]}: "
            f"{'; '.join(_course(findings, name, panel) for name in LEARNERS)}."
            for panel in PANELS
        ),
        f"The oracle, which is told each sine's amplitude and phase, has an error of {told}.",
    ]


def _growth(findings: Findings, name: str, panel: Panel) -> int:
    line = findings.lines(panel.name)[name]
    return change(line[TRAINED], line[STEPS[-1]])


def _course(findings: Findings, name: str, panel: Panel) -> str:
    line, title = findings.lines(panel.name)[name], title_of(name)
    if name != "maml":
        choices = findings.choices(panel.name, name)
        title += f" ({', then '.join(dict.fromkeys([choices[TRAINED], choices[STEPS[-1]]]))})"
    ends, best = f"from {rounded(line[TRAINED])} to {rounded(line[STEPS[-1]])}", lowest(line)
    return (
        f"{title} stays near {rounded(line[TRAINED])}",
        f"{title} rises {ends}, past its best of {rounded(line[best])} at {best:g}",
        f"{title} falls {ends}",
    )[_growth(findings, name, panel)]


STUDY = Study(
    name="steps",
    question="Do more gradient steps help or overfit?",
    method="The shipped models take up to 100 steps on the same 5 points of 1,000 test tasks. "
    "Fine-tuning and training from scratch use gradient descent, Adam or L-BFGS, whichever is "
    f"best for that many steps on {VALIDATION_TASKS} validation tasks. The oracle is a network of "
    "the same size, trained with three seeds. After Finn and Levine (2018).",
    trials=trials,
    charts=(Chart(panels=PANELS, answer=answer),),
)
