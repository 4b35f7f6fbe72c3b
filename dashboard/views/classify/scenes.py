"""What the scenes of Classify's three views have in common."""

from collections.abc import Iterable, Mapping
from typing import Any

from dashboard.figures import tracks
from dashboard.live import models
from dashboard.live.learners import LearnerScene
from dashboard.live.models import Models
from dashboard.workspace.store import Workspace
from engine.recipes.schema import Track
from engine.recipes.versions import PRETRAINED

MOST_STEPS = 20
USUAL = {"circles": ("maml", "finetune", "platipus")}
USUAL_ELSEWHERE = ("maml", "finetune", "np", "protonet")  # the last stands in for a missing one


def usual_learners(family: str, track: Track | None = None) -> list[str]:
    """List the learners that a family opens with."""
    return models.usual(family, USUAL.get(family, USUAL_ELSEWHERE), track)[: models.SHOWN_AT_FIRST]


def tracks_of(family: str) -> list[Track]:
    """List the tracks that a family has models on, the one that it opens on first."""
    return tracks.tracks_of(models.cards()[f"{family}/{name}"] for name in models.learners(family))


def _fullest_track(family: str, learners: Iterable[str]) -> Track:
    """Return the track that has the most of these learners, so that a link to them opens whole."""
    named = list(map(str, learners))
    return max(
        tracks_of(family),
        key=lambda track: len(models.on_track(family, named, track)),
        default="scratch",
    )


class ImageScene(LearnerScene):
    """Compares image models, which must all be on one track."""

    MOST_LEARNERS = 16
    MOST_STEPS = MOST_STEPS

    track: Track = "scratch"

    @classmethod
    def usual(cls, family: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
        if "track" in fields and "learners" in fields:
            return {}
        owner = family.trained_on or family.name
        track = fields.get("track") or _fullest_track(owner, fields.get("learners") or ())
        answering = cls.answered(family)
        learners = usual_learners(answering.trained_on or answering.name, track)
        return {"track": track, "learners": learners}

    @classmethod
    def answered(cls, family: Any) -> Any:
        """Return the family whose tasks are shown when the viewer has chosen this one."""
        return family

    @property
    def offered(self) -> list[str]:
        return models.learners(self.owner, self.track)

    @property
    def usual_learners(self) -> tuple[str, ...]:
        return tuple(usual_learners(self.owner, self.track))

    def model_name(self, learner: str) -> str:
        """Name a learner's model on this track, where it may be called `@pretrained`."""
        twins = models.on_track(self.owner, [learner.removesuffix(PRETRAINED)], self.track)
        return super().model_name(learner if learner in twins or not twins else twins[0])

    def inputs(self, workspace: Workspace | None = None) -> Models:
        found = super().inputs()
        for series, model in list(found.items()):
            if model.card.recipe.track != self.track:
                del found[series]
                found.problems += (f"{series.title} is on the other track, so it is left out.",)
        return found
