"""The study of distribution shift: test tasks unlike any seen in training."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from statistics import median

from torch import Tensor

from engine.learners import learner_named
from engine.learners.base import About
from engine.models.model import Model
from engine.recipes import SHIPPED_RECIPES
from engine.studies.base import Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import drawn, point, scored
from engine.studies.reading import rounded
from engine.studies.records import Findings, TrialResult
from engine.tasks import FAMILIES
from engine.tasks.augment import SLANT
from engine.tasks.episode import Episodes, tree_map
from engine.wording import listing

CURVE_TASKS, IMAGE_TASKS = 500, 300
COMPARED = {
    "sinusoid": ("maml", "finetune", "np", "tnp"),
    "omniglot": ("maml", "np", "protonet"),
}
BANDS = {
    "amplitude": [(max(low, 0.1), low + 1.0) for low in range(10)],
    "phase": [(math.pi * eighth / 4, math.pi * (eighth + 1) / 4) for eighth in range(8)],
}
DISTORTIONS = {"shear": (0, 15, 30, 45, 60), "scale": (0.4, 0.55, 0.7, 1, 1.4, 1.8)}
MATRIX = ("sinusoid", "amplitude", "sine-line", "gp-rbf")
CROSSED = ("maml", "np")


def adapts_by(about: About) -> str:
    """Classify how a learner adapts: "sequential", "gradient" or "feed-forward"."""
    if about.group == "Model" and about.example_order_matters:  # MetaNet's LSTM reads them in turn
        return "sequential"
    return "gradient" if about.step else "feed-forward"


def compared(family: str) -> list[str]:
    """List a family's shipped models to compare: the chosen ones, and every sequential one.

    Variants and the pretrained track are left out.
    """
    return [
        name
        for name, recipe in SHIPPED_RECIPES.items()
        if recipe.family == family and not recipe.variant and recipe.track != "pretrained"
        if recipe.learner in COMPARED[family]
        or adapts_by(learner_named(recipe.learner, FAMILIES[family]).about) == "sequential"
    ]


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

    def redrawn(images: Tensor) -> Tensor:
        planes = images.flatten(0, 1).permute(0, 3, 1, 2)
        moved = affine(planes, 0.0, [0, 0], scale, [shear, 0.0], InterpolationMode.BILINEAR)
        return moved.permute(0, 2, 3, 1).reshape(images.shape)

    support, query = (examples._replace(x=redrawn(examples.x)) for examples in episodes[:2])
    return Episodes(support, query, episodes.task)


def distorted(lab: Lab, name: str, kind: str) -> TrialResult:
    """Score an image model at each amount of one kind of distortion."""
    model, points = Model.load(name, device=lab.device), []
    blocks = drawn(model.family, 1, lab.scaled(IMAGE_TASKS), queries=3)
    for amount in DISTORTIONS[kind]:
        changed = [distort(block, **{kind: amount}) for block in blocks]
        accuracy = scored(model.learner, tree_map(lambda tensor: tensor.to(model.device), changed))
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


def answer(findings: Findings) -> list[str]:
    """Report which kind of learner wins at four far shifts, and the cost of the wrong family."""
    far = {
        "At amplitudes of 9 to 10": ("amplitude", 9.5),
        "At phases just below 3π/2": ("phase", round(11 * math.pi / 8, 3)),
        "Sheared by 60°": ("shear", 60),
        "Shrunk to 0.4 of their size": ("scale", 0.4),
    }
    sentences, winners = [], []
    for place, (panel, x) in far.items():
        found = {name: line[x] for name, line in findings.lines(panel).items()}
        classes = panel in DISTORTIONS
        order = sorted(found, key=lambda name: found[name].value, reverse=classes)
        kinds = {name: adapts_by(learner_named(name).about) for name in order}
        rival = next(name for name in order if kinds[name] != kinds[order[0]])
        winners.append(kinds[order[0]] if found[order[0]].apart(found[rival]) else "tie")
        scores = [
            f"{title_of(name)} " + (f"{found[name].value:.0%}" if classes else rounded(found[name]))
            for name in order
        ]
        sentences.append(
            f"{place}, the {'accuracies' if classes else 'errors'} are: {listing(scores)}."
        )
    tally = [
        f"{count} {'too close to call' if kind == 'tie' else f'won by a {kind} learner'}"
        for kind, count in Counter(winners).most_common()
    ]
    amplitudes = findings.lines("amplitude")["maml"]
    verdict = (
        f"MAML's error grows from {rounded(amplitudes[4.5])} to {rounded(amplitudes[9.5])} at "
        f"twice the tallest wave of training. Four far shifts: {listing(tally)}."
    )
    return [verdict, *sentences, *(_crossing(findings, learner) for learner in CROSSED)]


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
    "and 300 five-way one-shot Omniglot episodes whose images are all sheared or scaled. Shading "
    "marks what training covered. The image models are those of the from-scratch track. "
    "In the matrices, a model of each family meets 500 ten-shot tasks "
    "of every family. After Finn and Levine (2018).",
    panels=(
        Panel(name="amplitude", title="Taller sine waves", x="Amplitude", trained=(0.1, 5)),
        Panel(name="phase", title="Shifted sine waves", x="Phase", trained=(0, math.pi)),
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
    ),
    trials=trials,
    answer=answer,
)
