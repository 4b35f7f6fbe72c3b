"""The chapter on examples that leave the task open."""

from pydantic import Field

from dashboard.figures import captions
from dashboard.live.view import Detail, Picture
from dashboard.views.learn import marks
from dashboard.views.learn.chapter import Chapter, Control, Formula, Onward, Text, action
from dashboard.views.learn.marks import Mark
from dashboard.views.learn.scene import Points, PointsScene
from engine.display.series import Series
from engine.display.style import NEUTRAL
from engine.lessons.ambiguity import GRID, KINDS, Hypotheses, hypotheses
from engine.models.model import Model

MOST_POINTS = 8
SERIES = MAML, PLATIPUS, BAYES = [Series.of(name) for name in ("maml", "platipus", "bayes")]
AXES = marks.even_axis(5, 2, "x"), marks.even_axis(9, 4)
OPEN = ((-1.2, -2.4), (1.2, 2.4))
DASHES = ("solid", "dash", "dot")  # for each of KINDS

TEXT = Text(
    title="When the examples do not decide",
    claim="If the points fit both a wave and a line, the honest answer is both.",
    paragraphs=(
        "These models were trained on noisy waves and noisy lines, at even odds. Two points can "
        "be either, but MAML has one start and so one answer: it commits to one, or to a "
        "blend that is neither.",
        "PLATIPUS draws many starts and adapts each, so its curves can disagree. The Bayes "
        "reference is told how the tasks are made, and shows the true odds.",
    ),
    formulas=(
        Formula("MAML", "φ = θ − α∇L(θ)", MAML.colour),
        Formula("PLATIPUS", "the same, θ ∼ N(μ − γ∇L(μ), σ^{2})", PLATIPUS.colour),
        Formula("Bayes", "p(f | D) ∝ p(D | f) p(f)", BAYES.colour),
    ),
    invitation="Drag the points, or click to add one that settles it.",
    source="Finn, Xu and Levine (2018), Probabilistic Model-Agnostic Meta-Learning",
    onward=(Onward("How they score on 2,000 tasks", "leaderboard", {"family": "sine-line"}),),
)


class AmbiguityScene(PointsScene):
    """Holds the points that all three learners see."""

    MODELS = tuple(f"sine-line/{series.name}" for series in SERIES)

    points: Points = Field(OPEN, min_length=1, max_length=MOST_POINTS)


def compute(scene: AmbiguityScene, models: tuple[Model, ...], detail: Detail) -> list[Hypotheses]:
    """Ask each learner which curves it considers."""
    return [hypotheses(model, *scene.array.T) for model in models]


def figure(found: list[Hypotheses]) -> Picture:
    """Draw each learner's curves in a panel of its own."""
    panels = []
    for series, each in zip(SERIES, found, strict=True):
        single = len(each.curves) == 1
        look = {"width": 3} if single else {"width": 1.4, "opacity": 0.65}
        drawn = [
            marks.line(GRID, each.curves[each.kinds == kind], series.colour, dash=dash, **look)
            for kind, dash in enumerate(DASHES)
        ]
        shares = zip(KINDS, each.shares, strict=True)
        told = ", ".join(f"{share:.0%} {kind}" for kind, share in shares if share >= 0.005)
        value = "one curve" if single else told
        looks: Mark = {"colour": series.colour, "value": value, "role": "points"}
        panels.append(marks.panel(series.title, AXES, drawn, **looks))
    platipus, bayes = (each.shares[KINDS.index("line")] for each in found[1:])
    headline = (
        f"MAML's one answer is a {KINDS[found[0].kinds[0]]}. Lines are {platipus:.0%} of "
        f"PLATIPUS's curves, and {bayes:.0%} of Bayes'."
    )
    legend = [marks.key(f"A {k}", NEUTRAL, dash) for k, dash in zip(KINDS, DASHES, strict=True)]
    halved = (series for series, each in zip(SERIES, found, strict=True) if each.halved)
    frame = marks.frame(headline, panels, legend, note="".join(captions.safety_net(halved)))
    return {"layout": "row", "frames": [frame], "limits": [1, MOST_POINTS]}


def controls(scene: AmbiguityScene) -> list[Control]:
    """List the controls under the figure."""
    return [
        action("Either", {"points": OPEN}),
        action("Surely a line", {"points": (*OPEN, (4.0, 8.0))}),
        action("Surely a wave", {"points": (*OPEN, (4.5, -2.5))}),
    ]


VIEW = Chapter(AmbiguityScene, compute, figure, stepwise=True, parts={"": TEXT}, controls=controls)
