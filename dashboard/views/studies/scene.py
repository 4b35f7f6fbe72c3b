"""Everything that the Studies page shows."""

from pydantic import field_validator

from dashboard.live.scene import Scene
from engine.studies import STUDIES


class StudyScene(Scene):
    """Names the study on show."""

    NAME = "studies"
    ALWAYS_LINKED = frozenset({"study"})

    study: str = next(iter(STUDIES))

    @field_validator("study")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in STUDIES:
            raise ValueError(f"{name[:40]!r} is not one of {', '.join(STUDIES)}")
        return name
