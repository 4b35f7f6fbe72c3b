"""The study of distribution shift: test tasks unlike any seen in training."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import permutations
from statistics import fmean, median

from engine.learners import learner_named
from engine.models.model import Model
from engine.studies.base import Chart, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import drawn, point, redrawn, scored, shipped_models
from engine.studies.reading import STANDINGS, grouped, leaders, rounded, standing
from engine.studies.records import Findings, TrialResult
from engine.tasks import FAMILIES
from engine.tasks.augment import SLANT
from engine.tasks.episode import Episodes

CURVE_TASKS, IMAGE_TASKS = 500, 300
COMPARED = {
    "sinusoid": ("maml", "finetune", "np", "tnp", "multitask"),
    "omniglot": ("maml", "finetune", "np", "protonet"),
}
BANDS = {
    "amplitude": [(max(low, 0.1), low + 1.0) for low in range(10)],
    "phase": [(math.pi * eighth / 4, math.pi * (eighth + 1) / 4) for eighth in range(8)],
}
DISTORTIONS = {"shear": (0, 15, 30, 45, 60), "scale": (0.4, 0.55, 0.7, 1, 1.4, 1.8)}
MATRIX = ("sinusoid", "amplitude", "sine-line", "gp-rbf")
CROSSED = ("maml", "np")
# The farthest shift of each panel, and its name in a sentence. Phases wrap around.
FAR = {
    "amplitude": (9.5, "amplitudes of 9 to 10"),
    "phase": (round(11 * math.pi / 8, 3), "phases just below 3π/2"),
    "shear": (60, "a shear of 60°"),
    "scale": (0.4, "0.4 of the size"),
}
SHADING = "The grey stretch is what training covered."
CURVES = (
    Panel(name="amplitude", title="Taller sine waves", x="Amplitude", trained=(0.1, 5)),
    Panel(name="phase", title="Shifted sine waves", x="Phase", trained=(0, math.pi)),
)
IMAGES = (
    Panel(
        name="shear",
        title="Slanted Omniglot",
        x="Shear, degrees",
        y="Accuracy",
        trained=(0, math.degrees(math.atan(SLANT))),
    ),
    Panel(
        name="scale",
        title="Resized Omniglot",
        x="Scale",
        y="Accuracy",
        trained=(1 / (1 + SLANT), 1 / (1 - SLANT)),
    ),
)


def is_sequential(learner: str) -> bool:
    """Tell whether a learner is model-based and reads its examples in turn."""
    about = learner_named(learner).about
    return about.group == "Model" and about.example_order_matters


def compared(family: str) -> list[str]:
    """List a family's shipped models to compare: the chosen ones, and every sequential one."""
    models = shipped_models(family, "scratch" if FAMILIES[family].kind == "image" else None)
    return [name for n, name in models.items() if n in COMPARED[family] or is_sequential(n)]


def beyond_range(lab: Lab, name: str) -> TrialResult:
    """Score a sinusoid model in each band of amplitude and phase, in and beyond its training."""
    learner, points = Model.load(name, device="cpu").learner, []
    for parameter, bands in BANDS.items():
        for band in bands:
            blocks = drawn(
                learner.family.with_ranges({parameter: band}), 5, lab.scaled(CURVE_TASKS)
            )
            middle = round(sum(band) / 2, 3)
            points.append(point(parameter, learner.about.name, middle, scored(learner, blocks)))
    return TrialResult(points=tuple(points))


def distort(episodes: Episodes, shear: float = 0, scale: float = 1) -> Episodes:
    """Shear or scale all images of the episodes, in the support set and the queries alike."""
    # Imported late: torchvision takes seconds to import and the pages only read results.
    from torchvision.transforms.v2 import InterpolationMode
    from torchvision.transforms.v2.functional import affine

    moves = {"angle": 0.0, "translate": [0, 0], "scale": scale, "shear": [shear, 0.0]}
    return redrawn(episodes, partial(affine, **moves, interpolation=InterpolationMode.BILINEAR))


def distorted(lab: Lab, name: str, kind: str) -> TrialResult:
    """Score an image model at each amount of one kind of distortion."""
    model, points = Model.load(name, device=lab.device), []
    blocks = drawn(model.family, 1, lab.scaled(IMAGE_TASKS), queries=3)
    for amount in DISTORTIONS[kind]:
        changed = [distort(block, **{kind: amount}) for block in blocks]
        accuracy = scored(model.learner, changed, device=model.device)
        points.append(point(kind, model.learner.about.name, amount, accuracy))
    return TrialResult(points=tuple(points), data=model.family.fingerprint())


def crossed(lab: Lab, name: str) -> TrialResult:
    """Score a model that was trained on one family on every family of the matrix."""
    learner, (family, panel) = Model.load(name, device="cpu").learner, name.split("/")
    tests = {test: drawn(FAMILIES[test], 10, lab.scaled(CURVE_TASKS)) for test in MATRIX}
    return TrialResult(
        points=tuple(point(panel, family, x, scored(learner, b)) for x, b in tests.items())
    )


def trials() -> Iterator[Trial]:
    """Yield the trials for shifted ranges, crossed families and distorted images."""
    for name in compared("sinusoid"):
        yield Trial(beyond_range, (name,), reads=(name,))
    for name in (f"{family}/{learner}" for learner in CROSSED for family in MATRIX):
        yield Trial(crossed, (name,), reads=(name,))
    for name in compared("omniglot"):
        for kind in DISTORTIONS:
            yield Trial(distorted, (name, kind), reads=(name,))


def answer(findings: Findings, panels: tuple[Panel, ...]) -> list[str]:
    """Report how MAML stands to every other learner at the panels' farthest shifts."""
    accuracy = panels[0].y == "Accuracy"
    far = {FAR[p.name][1]: findings.at(p.name, FAR[p.name][0]) for p in panels}
    outcomes = {
        name: {standing(found["maml"], found[name], accuracy=accuracy) for found in far.values()}
        for name in findings.lines(panels[0].name)
        if name != "maml"
    }
    places = {name: sorted(map(STANDINGS.index, verbs)) for name, verbs in outcomes.items()}
    against = grouped(
        (_mixed(places[name]), title_of(name))
        for name in sorted(places, key=lambda name: fmean(places[name]))
    )
    # A lead far out means less if it was there to begin with.
    x, place = (
        (0, "their true shape") if accuracy else (4.5, "amplitudes of 4 to 5, as in training")
    )
    near = {place: findings.at(panels[0].name, x)}
    return [
        f"Both at {' and at '.join(far)}, MAML {against}.",
        *(
            f"At {place}, {leaders(found, accuracy=accuracy, everyone=True)}."
            for place, found in (far | near).items()
        ),
    ]


def _mixed(places: list[int]) -> str:
    """Word the STANDINGS that MAML has at several shifts as one verb."""
    return "trades places with" if places == [0, 2] else " or ".join(STANDINGS[p] for p in places)


def _crossing(findings: Findings, learner: str) -> str:
    lines = findings.lines(learner)
    ratios = [
        lines[own][test].value / lines[test][test].value for own, test in permutations(MATRIX, 2)
    ]
    return (
        f"Trained on the wrong family, {title_of(learner)} has {rounded(median(ratios))} times the "
        f"error of the right model in the median pair, and {rounded(max(ratios))} at worst."
    )


STUDY = Study(
    name="shift",
    question="What happens outside the training distribution?",
    method="The shipped models meet 500 five-shot sine waves from each band of amplitude or phase, "
    "and 300 five-way one-shot Omniglot episodes whose images are all sheared or scaled. "
    "The image models are those of the from-scratch track. "
    "In the matrices, a model of each family meets 500 ten-shot tasks "
    "of every family. After Finn and Levine (2018).",
    trials=trials,
    charts=(
        Chart(panels=CURVES, answer=partial(answer, panels=CURVES), caption=SHADING),
        Chart(
            title="Distorted characters",
            panels=IMAGES,
            answer=partial(answer, panels=IMAGES),
            caption=SHADING,
        ),
        Chart(
            title="Trained on one family, tested on another",
            kind="matrices",
            answer=lambda findings: [_crossing(findings, name) for name in CROSSED],
            caption="Mean squared error. The redder a cell, the worse than the best in its column.",
        ),
    ),
    data_sets=("omniglot",),
)
