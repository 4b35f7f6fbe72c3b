"""Comparing learners on episodes of a user's own classes, and labelling the rest of the images."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from engine.data.catalogue import DataSet, data_set
from engine.data.images import prepare_one
from engine.errors import FewsightError
from engine.evaluation import frozen
from engine.evaluation.statistics import Estimate
from engine.fitting.image_set import ImageSet, Photo
from engine.learners import LEARNERS
from engine.models.model import Adapted, Model
from engine.networks import dino
from engine.progress import Progress, silent

SHIPPED_LEARNERS = ("protonet", "nearest", "maml", "finetune")
EPISODES, WAYS, QUERIES = 30, 5, 5
COMPARED = 40  # images of a class that episodes draw from
SUPPORT = 20  # images of a class in the support set for classifying unlabelled ones


@dataclass(frozen=True)
class Contender:
    """Pairs a learner with a backbone, and holds the photos in the form that it takes."""

    learner: str
    backbone: str
    adapt: Callable[[np.ndarray, Sequence[str]], Adapted]
    inputs: np.ndarray  # what it takes, for each photo

    @property
    def title(self) -> str:
        """The learner's title, followed by the backbone's name."""
        return f"{LEARNERS[self.learner].about.title} on {self.backbone}"


@dataclass(frozen=True)
class Comparison:
    """Holds the contenders' accuracies on episodes of a user's photos."""

    photos: list[Photo]
    previews: np.ndarray  # the photos as the learners get them
    ranking: list[tuple[Contender, Estimate]]  # by accuracy, the best first
    ways: int
    shots: int
    notes: list[str]

    @property
    def headline(self) -> str:
        """A sentence that gives the best contender's accuracy, against chance."""
        best, accuracy = self.ranking[0]
        share = f"{accuracy.value:.0%}"
        tied = sum(f"{other.value:.0%}" == share for _, other in self.ranking)
        lead = f"{best.title} does best" if tied == 1 else f"{tied} learners tie"
        return (
            f"{lead}: from {self.shots} image{'s' * (self.shots > 1)} of each of {self.ways} "
            f"classes {'it' if tied == 1 else 'each'} labels {share} of the others correctly, "
            f"where guessing gets {1 / self.ways:.0%}."
        )

    def predictions(self, contender: Contender) -> pd.DataFrame:
        """Classify the unlabelled photos. Each gets a row, indexed by its place in `photos`."""
        support = [index for group in _members(self.photos).values() for index in group[:SUPPORT]]
        asked = [index for index, photo in enumerate(self.photos) if photo.label is None]
        labels = [str(self.photos[index].label) for index in support]
        answer = contender.adapt(contender.inputs[support], labels).predict(contender.inputs[asked])
        files = [self.photos[index].name for index in asked]
        return pd.DataFrame({"file": files, **answer.columns()}, asked)


def compare(
    image_set: ImageSet,
    models: Sequence[Model],
    *,
    shots: int = 1,
    use_dino: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Rank `models`, and optionally heads on DINOv2, by accuracy on the same episodes.

    The models must all be of one family.
    """
    if not (models or use_dino):
        raise FewsightError("This machine has no trained model for such images.")
    wanted = data_set(models[0].card.recipe.family if models else "mini-imagenet")
    largest = replace(wanted, side=dino.SIDE, channels=3) if use_dino else wanted
    notes = [f"Stray files skipped: {image_set.skipped:,}."] * bool(image_set.skipped)
    readable = list(_readable(image_set, largest, notes, progress))
    photos, previews = [photo for photo, _ in readable], np.array([image for _, image in readable])
    members = _members(photos)
    groups = [group for group in members.values() if len(group) > shots]
    if short := [f"{label!r} ({len(g)})" for label, g in members.items() if len(g) <= shots]:
        notes.append(f"Not scored, with fewer than {shots + 1} images: {', '.join(short)}.")
    if len(groups) < 2:
        need = f"Comparing learners takes two classes with {shots + 1} or more images each."
        raise FewsightError(" ".join([need, *notes]))
    small = np.array([prepare_one(image, wanted, "an image") for image in previews])
    contenders = [Contender(m.card.recipe.learner, "Conv4", m.adapt, small) for m in models]
    if use_dino:
        features = dino.embed(previews, progress)
        heads = ((name, partial(frozen.adapt_head, name)) for name in frozen.HEADS)
        contenders += [Contender(name, "DINOv2", adapt, features) for name, adapt in heads]
    episodes, labels = list(_episodes(groups, shots)), np.array([p.label or "" for p in photos])

    def accuracy(contender: Contender) -> Estimate:
        shares = []
        for support, query in episodes:
            adapted = contender.adapt(contender.inputs[support], labels[support].tolist())
            shares.append(np.mean(adapted.predict(contender.inputs[query]).labels == labels[query]))
            progress(len(shares), EPISODES, f"Scoring {contender.title}")
        mean, low, high = Estimate.of(shares)
        return Estimate(mean, max(low, 0), min(high, 1))

    ranking = sorted(((each, accuracy(each)) for each in contenders), key=lambda p: -p[1].value)
    return Comparison(photos, small, ranking, min(WAYS, len(groups)), shots, notes)


def _readable(
    image_set: ImageSet, wanted: DataSet, notes: list[str], progress: Progress
) -> Iterator[tuple[Photo, np.ndarray]]:
    """Yield the photos that are needed, decoded. Unreadable ones and copies go into `notes`."""
    spare = {index for group in _members(image_set.photos).values() for index in group[COMPARED:]}
    if spare:
        notes.append(f"Used the first {COMPARED} images of each class, by name.")
    needed = [photo for index, photo in enumerate(image_set.photos) if index not in spare]
    seen, failures = set(), []
    for done, photo in enumerate(needed):
        if done % 50 == 0:
            progress(done, len(needed), "Reading the images")
        # A copy among the queries of its own original would be scored as a success.
        if photo.label and (photo.label, photo.content) in seen:
            failures.append(f"{photo.name} is a copy of another.")
            continue
        seen.add((photo.label, photo.content))
        try:
            yield photo, prepare_one(io.BytesIO(photo.content), wanted, photo.name)
        except FewsightError as error:
            failures.append(str(error))
    if failures:
        notes.append(f"Images skipped: {len(failures):,}. {' '.join(failures[:5])}")


def _members(photos: Sequence[Photo]) -> dict[str, list[int]]:
    members: dict[str, list[int]] = {}
    for index, photo in enumerate(photos):
        if photo.label:
            members.setdefault(photo.label, []).append(index)
    return members


def _episodes(groups: list[list[int]], shots: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each episode's support and query indices.

    All classes in an episode get the same number of queries, whatever their sizes.
    """
    random = np.random.default_rng(0)
    for _ in range(EPISODES):
        chosen = [random.permutation(groups[i]) for i in random.permutation(len(groups))[:WAYS]]
        size = min(shots + QUERIES, *map(len, chosen))
        picks = np.stack([group[:size] for group in chosen])
        yield picks[:, :shots].ravel(), picks[:, shots:].ravel()
