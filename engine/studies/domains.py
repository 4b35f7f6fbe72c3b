"""The study of domains: Omniglot's and miniImageNet's learners on each other's images."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from engine.evaluation.statistics import Estimate
from engine.models.model import Model
from engine.studies.base import Chart, Lab, Panel, Study, Trial, title_of
from engine.studies.helpers import drawn, point, redrawn, scored, shipped_models
from engine.studies.reading import grouped, leaders, standing
from engine.studies.records import Findings, TrialResult
from engine.tasks import FAMILIES
from engine.tasks.episode import Episodes

OTHER = {"omniglot": "mini-imagenet", "mini-imagenet": "omniglot"}
CONTENT = {"omniglot": "characters", "mini-imagenet": "photos"}
SHOTS = (1, 5)
TASKS, QUERIES = 150, 4
CHANCE = 1 / 5
PIXELS = "pixels"
LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601


def paired() -> list[str]:
    """List the from-scratch models of the learners that have one in both domains."""
    first, second = (shipped_models(domain, "scratch") for domain in OTHER)
    return [
        name for learner in first if learner in second for name in (first[learner], second[learner])
    ]


def panel_name(tested: str, shots: int) -> str:
    """Return the name of the panel of one test domain. Its x is the domain of training."""
    return f"{tested}, {shots}-shot"


def converted(planes: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Bring uint8 images [images, channels, height, width] to a family's `input_shape`."""
    *size, channels = shape
    pixels = planes.float()
    if channels < pixels.shape[1]:
        pixels = torch.einsum("nchw,c->nhw", pixels, pixels.new_tensor(LUMA))[:, None]
    pixels = functional.interpolate(pixels, size, mode="bilinear", antialias=True)
    return pixels.round().to(torch.uint8).expand(-1, channels, -1, -1)


def _episodes(lab: Lab, tested: str, shots: int, trained: str) -> list[Episodes]:
    """Draw one domain's test episodes, with images of the size that the other's models take."""
    blocks = drawn(FAMILIES[tested], shots, lab.scaled(TASKS), queries=QUERIES)
    convert = partial(converted, shape=FAMILIES[trained].input_shape)
    return blocks if tested == trained else [redrawn(block, convert) for block in blocks]


def transferred(lab: Lab, name: str, tested: str) -> TrialResult:
    """Score an image model on one domain's test classes, at each number of shots."""
    model, points = Model.load(name, device=lab.device), []
    trained, series = model.family.name, model.learner.about.name
    for shots in SHOTS:
        episodes = _episodes(lab, tested, shots, trained)
        accuracy = scored(model.learner, episodes, device=model.device)
        points.append(point(panel_name(tested, shots), series, trained, accuracy))
    return TrialResult(points=tuple(points), data=FAMILIES[tested].fingerprint())


def nearest_mean(episodes: Episodes) -> Tensor:
    """Return each episode's accuracy when a query takes the class whose mean image is nearest."""
    support, query = episodes.support, episodes.query
    means = (support.y / support.y.sum(1, keepdim=True)).mT @ support.x.flatten(2).float()
    guesses = torch.cdist(query.x.flatten(2).float(), means).argmin(-1)
    return (guesses == query.y.argmax(-1)).float().mean(1)


def unlearned(lab: Lab, tested: str) -> TrialResult:
    """Score raw pixels on the very images that the other domain's models are shown."""
    points = []
    for shots in SHOTS:
        blocks = _episodes(lab, tested, shots, OTHER[tested])
        accuracy = torch.cat([nearest_mean(block) for block in blocks])
        points.append(point(panel_name(tested, shots), PIXELS, PIXELS, accuracy))
    return TrialResult(points=tuple(points))


def trials() -> Iterator[Trial]:
    """Yield a trial for each domain and model, of the learners that both domains have."""
    for name, tested in product(paired(), OTHER):
        yield Trial(transferred, (name, tested), reads=(name,))
    for tested in OTHER:
        yield Trial(unlearned, (tested,))


def results(
    findings: Findings, panel: str, tested: str
) -> tuple[dict[str, Estimate], dict[str, Estimate], Estimate]:
    """Return a panel's accuracies: of the domain's own models, the other's, and raw pixels."""
    own, foreign, raw = (findings.at(panel, x) for x in (tested, OTHER[tested], PIXELS))
    return own, foreign, raw[PIXELS]


def answer(findings: Findings, shots: int) -> list[str]:
    """Report how each domain's learners do on the other, beside its own and raw pixels."""
    spans, sentences = [], []
    for tested, trained in OTHER.items():
        own, foreign, raw = results(findings, panel_name(tested, shots), tested)
        spans.append(
            f"Trained on {CONTENT[trained]}, learners get {_span(foreign)} of {CONTENT[tested]} "
            f"right, and {_span(own)} if trained on {CONTENT[tested]}."
        )
        verbs = {title_of(n): standing(raw, score, accuracy=True) for n, score in foreign.items()}
        if len(alike := set(verbs.values())) == 1:
            verbs = {"all of them": alike.pop()}
        sentences.append(
            f"From {CONTENT[trained]} to {CONTENT[tested]}, "
            f"{leaders(foreign, accuracy=True, everyone=True)}. Comparing raw pixels "
            f"({raw.value:.0%}) {grouped((verb, name) for name, verb in verbs.items())}."
        )
    return [" ".join(spans), *sentences]


def _span(found: dict[str, Estimate]) -> str:
    low, high = (f"{100 * pick(e.value for e in found.values()):.0f}" for pick in (min, max))
    return f"{low}%" if low == high else f"{low}–{high}%"


def _chart(shots: int, title: str = "") -> Chart:
    panels = tuple(
        Panel(
            name=panel_name(tested, shots),
            title=f"Tested on {CONTENT[tested]} ({FAMILIES[tested].title})",
            x=f"Accuracy, 5-way {shots}-shot",
        )
        for tested in OTHER
    )
    return Chart(
        title=title,
        kind="transfer",
        panels=panels,
        answer=partial(answer, shots=shots),
        caption="All are of the from-scratch track: each is trained from random weights.",
    )


STUDY = Study(
    name="domains",
    question="Does learning to learn carry over to another domain?",
    method=f"Every learner that was trained from scratch on both data sets meets {TASKS} five-way "
    "episodes of each one's test classes. Nothing is trained or tuned for the other domain. "
    "Characters are enlarged to 84 pixels for the models of photos. Photos are made grey and "
    "shrunk to 28 pixels for the models of characters, so some of that loss is colour and detail. "
    "Raw pixels take the class with the nearest mean image, among those same converted images.",
    trials=trials,
    charts=(_chart(1), _chart(5, "With five examples of each class")),
    data_sets=tuple(OTHER),
)
