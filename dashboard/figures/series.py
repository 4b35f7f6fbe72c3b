"""How a model is named and drawn, wherever it appears."""

from dataclasses import dataclass
from typing import Any, Self

from engine.learners import learner_named
from engine.learners.base import About
from engine.recipes.versions import PRETRAINED
from engine.tasks import FAMILIES


@dataclass(frozen=True)
class Series:
    about: About
    variant: str = ""

    @classmethod
    def of(cls, name: str) -> Self:
        """From a model's name, with or without its family: `[family/]learner[@variant]`."""
        family, _, model = name.rpartition("/")
        learner, _, variant = model.partition("@")
        return cls(learner_named(learner, FAMILIES.get(family)).about, variant)

    @property
    def name(self) -> str:
        return f"{self.about.name}@{self.variant}" if self.variant else self.about.name

    @property
    def method(self) -> str:
        """Its name on any track, for finding the learner that it stands for."""
        return self.name.removesuffix(PRETRAINED)

    @property
    def title(self) -> str:
        return f"{self.about.title} ({self.variant})" if self.variant else self.about.title

    @property
    def colour(self) -> str:
        return self.about.colour

    @property
    def dash(self) -> str:
        """A variant keeps its learner's colour, so its dash must differ."""
        if not self.variant:
            return self.about.dash
        return "dashdot" if self.about.dash == "dot" else "dot"

    @property
    def reference(self) -> bool:
        return self.about.oracle

    def legend(self) -> dict[str, Any]:
        """Return what a browser component needs to name and draw it."""
        return {
            "title": self.title,
            "colour": self.colour,
            "dash": self.dash,
            "idea": self.about.idea,
        }

    def line(self, width: float = 2.5) -> dict[str, Any]:
        return {"color": self.colour, "dash": self.dash, "width": width}
