"""The study of error against the size of the support set, read as labels saved."""

from collections.abc import Iterator
from itertools import product

from engine.evaluation.statistics import Estimate
from engine.models.model import Model
from engine.studies.base import Chart, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import drawn, point, scored
from engine.studies.optimisers import best_first
from engine.studies.reading import change, grouped, leaders, reaching, rounded, standing
from engine.studies.records import Findings, Line, TrialResult

STEPPING = ("maml", "finetune", "scratch")
# These learn from the training tasks as MAML does, and answer in one pass.
PEERS = ("tnp", "multitask", "ebgp")
RIVALS = {"scratch": "training from scratch", "gp": "a Gaussian process", "finetune": "fine-tuning"}
SHOTS = (1, 2, 3, 5, 10, 20, 50, 100)
FEW = 5
STEPS = (10, 30, 100, 300)
TASKS, VALIDATION_TASKS = 300, 60
TITLES = {"sinusoid": "Sine waves", "gp-rbf": "Smooth random curves"}


def sized(lab: Lab, name: str, shots: int) -> TrialResult:
    """Score a shipped model that answers in one pass, at one support size."""
    learner, (family, series) = Model.load(name, device="cpu").learner, name.split("/")
    errors = scored(learner, drawn(learner.family, shots, lab.scaled(TASKS)))
    return TrialResult(points=(point(family, series, shots, errors),))


def optimised(lab: Lab, name: str, shots: int) -> TrialResult:
    """Score a gradient learner at one support size, as it does best on validation tasks."""
    learner, (family, series) = Model.load(name, device="cpu").learner, name.split("/")
    validation = drawn(learner.family, shots, lab.scaled(VALIDATION_TASKS), "validation")
    best = best_first(learner, validation, [lab.scaled(count) for count in STEPS])[0]
    errors = scored(best.learner, drawn(learner.family, shots, lab.scaled(TASKS)), best.steps)
    choice = f"{best.steps} steps of {best.optimiser}"
    return TrialResult(points=(point(family, series, shots, errors, choice),))


def trials() -> Iterator[Trial]:
    """Yield a trial for each family, learner and support size."""
    for family, learner, shots in product(TITLES, (*STEPPING, "gp", *PEERS), SHOTS):
        name = f"{family}/{learner}"
        yield Trial(optimised if learner in STEPPING else sized, (name, shots), reads=(name,))


def answer(findings: Findings) -> list[str]:
    """Report how many labels each rival needs to match MAML when that is given FEW labels."""
    sines, smooth = (_savings(findings.lines(family), "scratch", "gp") for family in TITLES)
    sentences = [f"On sine waves, MAML with {FEW} labels {sines}. On random curves, it {smooth}."]
    for family, title in TITLES.items():
        lines, most = findings.lines(family), findings.at(family, SHOTS[-1])
        choice = findings.choices(family, "scratch")[SHOTS[-1]]
        sentences.append(
            f"{title}: MAML with {FEW} labels ({rounded(lines['maml'][FEW])}) "
            f"{_savings(lines, 'finetune')}. Given {SHOTS[-1]} each, training from scratch "
            f"({rounded(most['scratch'])}, by {choice}) {standing(most['scratch'], most['maml'])} "
            f"MAML ({rounded(most['maml'])})."
        )
    return sentences


def among_peers(findings: Findings) -> list[str]:
    """Report how MAML stands with FEW labels to the others that learn from past tasks."""
    verdicts, sentences = [], []
    for family, title in TITLES.items():
        few = {name: findings.at(family, FEW)[name] for name in ("maml", *PEERS)}
        against = grouped((standing(few["maml"], few[name]), title_of(name)) for name in PEERS)
        verdicts.append(f"On {title.lower()}, MAML with {FEW} labels {against}.")
        sentences.append(f"{title}, {FEW} labels: {leaders(few, everyone=True)}.")
    return [" ".join(verdicts), *sentences]


def _savings(lines: dict[str, Line], *rivals: str) -> str:
    return grouped(_claim(lines["maml"][FEW], lines[rival], RIVALS[rival]) for rival in rivals)


def _claim(own: Estimate, line: Line, rival: str) -> tuple[str, str]:
    """Return a verb and its object, which say how many labels a rival needs to match `own`.

    Labels count as saved only if the rival is clearly behind when given as few, and the rival
    counts as beaten only if it is clearly behind at every size.
    """
    if change(own, line[FEW]) <= 0:
        return standing(own, line[FEW]), f"{rival} with the same {FEW}"
    needed = reaching(line, own.value)
    if needed is None:
        needed = min((float(x) for x in line if not own.apart(line[x])), default=None)
    if needed is None:
        return "beats", f"{rival} with {SHOTS[-1]}"
    return "matches", f"{rival} with about {round(needed)}"


def _panels(*rivals: str) -> tuple[Panel, ...]:
    return tuple(
        Panel(name=name, title=title, x="Labelled examples", log_x=True, series=("maml", *rivals))
        for name, title in TITLES.items()
    )


STUDY = Study(
    name="labels",
    question="How many examples does a new task need?",
    method=f"The shipped models meet {TASKS} test tasks at each size. A gradient learner takes "
    "10, 30, 100 or 300 steps, whichever is best "
    f"at that size on {VALIDATION_TASKS} validation tasks. Fine-tuning and training from scratch "
    "also pick their optimiser there: gradient descent with a size for each layer, Adam at three "
    "rates, or L-BFGS. MAML keeps its own rule. It was trained on at most 10 labels of a sine "
    "wave, and 30 of a random curve. Matching sizes are interpolated on the "
    "chart's logarithmic axes.",
    trials=trials,
    charts=(
        Chart(panels=_panels(*RIVALS), answer=answer),
        Chart(
            title="Other ways to learn from past tasks", panels=_panels(*PEERS), answer=among_peers
        ),
    ),
)
