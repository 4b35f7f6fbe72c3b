"""Plain warnings for when the Curves chart could mislead."""

from collections.abc import Iterable, Iterator

from dashboard.figures.captions import safety_net
from dashboard.views.curves.compute import Answered
from dashboard.views.curves.scene import CURVE_FAMILIES, CurvesScene
from engine.display.series import Series


def notes(result: Answered) -> Iterator[str]:
    """Yield the warnings that a picture needs, the most serious first."""
    scene, models, surprised = result.scene, result.models, result.surprised
    answers = {series: row[-1] for series, row in result.answers.items()}
    yield from safety_net(result.halved)
    if result.scored:
        errors = ", ".join(f"{series.title} {error:.3g}" for series, error in result.scored.items())
        yield (
            f"This is episode {scene.episode:,} of the Leaderboard, which scores it at its own "
            f"queries, noise included: {errors}."
        )
    home = CURVE_FAMILIES[scene.owner]
    (low, high), x = home.x_range, result.question.x
    outside = int(((x < low) | (x > high)).sum())
    who = "The learners" if len(surprised) == len(models) else _titles(surprised)
    if surprised and home.other_noise:
        yield (
            f"No curve of the family “{home.title}” passes through these points. {who} can only "
            "take the difference for noise."
        )
    elif surprised:
        yield (
            f"These points are unlike any curve of the family “{home.title}” in training. {who} "
            "never met such a task, so do not trust the bands."
        )
    elif scene.curves.trained_on:
        yield f"The learners were trained on another family, “{home.title}”."
    slow = {s: m.learner.default_steps for s, m in models.items() if s.about.step}
    usual = CurvesScene.model_fields["steps"].default
    if hurried := [s for s, steps in slow.items() if steps > max(scene.steps, usual)]:
        steps = max(slow[series] for series in hurried)
        yield f"{_titles(hurried)} should have {steps} steps, as on the Leaderboard. Raise Steps."
    loudest = max(home.noise_levels)
    noisier = scene.truth and scene.noise_level > loudest
    if noisier and scene.bands and not all(series.reference for series in models):
        yield (
            f"The noise is {scene.noise_level:g}, but the learners were trained with "
            f"{loudest:g}, so their bands may be too narrow."
        )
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
