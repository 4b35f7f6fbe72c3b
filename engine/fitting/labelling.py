"""What is kept of a comparison of learners on a user's images: its ranking and its labels."""

import io
from typing import Self

import numpy as np
from PIL import Image
from pydantic import ConfigDict

from engine.errors import FewsightError
from engine.evaluation.statistics import Estimate
from engine.fitting.images import Comparison, Contender
from engine.settings import Settings
from engine.tables import as_csv
from engine.versioned import Versioned

PREVIEWS = 24


class Labeller(Settings):
    """Holds one contender's accuracy, and its labels for the unlabelled images."""

    title: str
    learner: str
    backbone: str
    accuracy: Estimate
    csv: str = ""  # every unlabelled image, with each class's probability
    first: tuple[tuple[str, float], ...] = ()  # the label and its probability, for each preview
    problem: str = ""  # why it could not label them

    @classmethod
    def of(cls, comparison: Comparison, contender: Contender, accuracy: Estimate) -> Self:
        """Label the unlabelled images with one contender."""
        scored = cls(
            title=contender.title,
            learner=contender.learner,
            backbone=contender.backbone,
            accuracy=accuracy,
        )
        if all(photo.label for photo in comparison.photos):
            return scored
        try:
            table = comparison.predictions(contender)
        except FewsightError as error:
            return scored.changed(problem=str(error))
        chances = table.select_dtypes("number").max(axis=1)
        first = list(zip(table["label"], chances, strict=True))[:PREVIEWS]
        return scored.changed(csv=as_csv(table), first=first)


class Labelling(Versioned):
    """Holds a finished comparison, without the models that made it."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    headline: str
    ways: int
    notes: tuple[str, ...]
    ranking: tuple[Labeller, ...]  # the most accurate first
    unlabelled: int
    previews: tuple[bytes, ...]  # the first unlabelled images as the learners got them, in PNG

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        """Label the unlabelled images with every contender."""
        asked = comparison.previews[[photo.label is None for photo in comparison.photos]]
        return cls(
            headline=comparison.headline,
            ways=comparison.ways,
            notes=tuple(comparison.notes),
            ranking=tuple(Labeller.of(comparison, *entry) for entry in comparison.ranking),
            unlabelled=len(asked),
            previews=tuple(map(_png, asked[:PREVIEWS])),
        )


def _png(pixels: np.ndarray) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels.squeeze()).save(content, "PNG")
    return content.getvalue()
