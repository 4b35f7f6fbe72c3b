"""The study of error against the size of the support set, read as labels saved."""

from collections.abc import Iterator

from engine.evaluation.statistics import Estimate
from engine.models.model import Model
from engine.studies.base import Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import by_step, drawn, point, scored
from engine.studies.reading import reaching
from engine.studies.records import Findings, Line, TrialResult

LEARNERS = ("maml", "np", "finetune", "gp", "scratch-adam")
RIVALS = {
    "finetune": "fine-tuning",
    "gp": "a Gaussian process",
    "scratch-adam": "training from scratch with Adam",
}
SHOTS = (1, 2, 3, 5, 10, 20, 50, 100)
FEW = 5
STEPS = (10, 30, 100, 300)
PANELS = (
    Panel(name="sinusoid", title="Sine waves", x="Labelled examples", log_x=True),
    Panel(name="gp-rbf", title="Smooth random curves", x="Labelled examples", log_x=True),
)


def sized(lab: Lab, name: str, shots: int) -> TrialResult:
    """Score a shipped model at one support size, with its steps chosen on validation tasks."""
    learner, steps = Model.load(name, device="cpu").learner, None
    if learner.about.step:  # a rival that needs many steps must get them
        validation = drawn(learner.family, shots, lab.scaled(60), "validation")
        tried = by_step(learner, validation, [lab.scaled(count) for count in STEPS])
        steps = min(tried, key=lambda count: float(tried[count].mean()))
    errors = scored(learner, drawn(learner.family, shots, lab.scaled(300)), steps)
    family, series = name.split("/")
    return TrialResult(points=(point(family, series, shots, errors),))


def trials() -> Iterator[Trial]:
    """Return a trial for each family, learner and support size."""
    names = [f"{panel.name}/{learner}" for panel in PANELS for learner in LEARNERS]
    return (Trial(sized, (name, shots), reads=(name,)) for name in names for shots in SHOTS)


def answer(findings: Findings) -> list[str]:
    """Report how many labels each rival needs to match a meta-learner that is given FEW labels."""
    sines, smooth = (findings.lines(panel.name) for panel in PANELS)
    return [
        f"On sine waves, {_matched(sines, 'maml', 'finetune')}.",
        f"{_matched(sines, 'maml', 'gp', 'scratch-adam')}. "
        f"{_matched(sines, 'np', 'finetune', 'gp')}.",
        "Smooth random curves have far less in common. There, "
        f"{_matched(smooth, 'maml', 'finetune', 'gp')}. "
        f"{_matched(smooth, 'np', 'finetune', 'gp')}.",
    ]


def _matched(lines: dict[str, Line], name: str, *rivals: str) -> str:
    claims = [_claim(lines[name][FEW], lines[rival], RIVALS[rival]) for rival in rivals]
    return f"{title_of(name)} with {FEW} labels {', and '.join(claims)}"


def _claim(own: Estimate, line: Line, rival: str) -> str:
    """Say how many labels a rival needs to match `own`.

    The rival counts as beaten only if it is clearly behind at every size.
    """
    needed = reaching(line, own.value)
    if needed is None:
        needed = min((float(x) for x in line if not own.apart(line[x])), default=None)
    if needed is None:
        return f"beats {rival} with {SHOTS[-1]}"
    return f"matches {rival} with {round(needed)}" + ", which saves none" * (round(needed) <= FEW)


STUDY = Study(
    name="labels",
    question="How many examples does a new task need?",
    method="The shipped models meet 300 test tasks at each size. Every gradient learner takes 10, "
    "30, 100 or 300 steps, whichever is best for it at that size on validation tasks. Matching "
    "sizes are interpolated on the chart's logarithmic axes. A rival that never reaches the error "
    "matches at the first size where the two intervals overlap.",
    panels=PANELS,
    trials=trials,
    answer=answer,
)
