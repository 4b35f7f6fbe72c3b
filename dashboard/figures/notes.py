"""Plain warnings for when the Curves chart could mislead."""

from collections.abc import Iterable, Iterator

from engine.evaluation.surprise import unlike_family

from dashboard.figures.series import Series
from dashboard.scene import CURVE_FAMILIES, Scene
from engine.evaluation.answers import Answer, Question


def notes(scene: Scene, question: Question, answers: dict[Series, Answer]) -> Iterator[str]:
    home = CURVE_FAMILIES[scene.curves.trained_on or scene.family]
    low, high = home.x_range
    outside = int(((question.x < low) | (question.x > high)).sum())
    if unlike_family(home, question.x, question.y, scene.noise_level):
        yield (
            f"These points are unlike any curve of the family “{home.title}”. The learners never "
            "met such a task, so do not trust their bands."
        )
    elif scene.curves.trained_on:
        yield f"The learners were trained on another family, “{home.title}”."
    if outside:
        subject = "One point lies" if outside == 1 else f"{outside} points lie"
        yield f"{subject} outside the range of x that the learners were trained on."
    if scene.bands and (without := _titles(s for s, a in answers.items() if not a.bands)):
        yield f"No bands from {without}."
    if scene.samples and (without := _titles(s for s, a in answers.items() if a.samples is None)):
        yield f"No sampled functions from {without}."
    if scene.suggest and not scene.truth:
        yield "There is no true curve to measure. Click on the dotted line to give the value."


def _titles(learners: Iterable[Series]) -> str:
    return ", ".join(series.title for series in learners)
