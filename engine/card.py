"""The card that describes a stored model."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from engine.errors import FewsightError
from engine.recipes.schema import Recipe
from engine.settings import Settings, explain

CARD = "card.json"


class _Version(BaseModel):
    format: int


class Versioned(Settings):
    """A JSON file that says which version of its format it is in."""

    format: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = path.read_bytes()
            version = _Version.model_validate_json(content).format
            if version > cls.model_fields["format"].default:
                raise FewsightError(
                    f"{path} has format {version}, from a newer Fewsight. Upgrade to open it."
                )
            return cls.model_validate_json(content)
        except OSError as error:
            raise FewsightError(f"Could not read {path}: {error.strerror}.") from error
        except ValidationError as error:
            raise FewsightError(f"{path} is damaged. {explain(error)}") from None

    def encoded(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


class Validation(Settings):
    """A model's score on validation tasks, which neither training nor benchmarks see."""

    benchmark: str
    metric: str
    tasks: int
    value: float | None  # None if the learner diverged


class Card(Versioned):
    recipe: Recipe
    key: str  # the hash of the recipe, and of the weights and data that it started from
    # Later files override earlier ones. Each is named after the hash of its content.
    weights: tuple[str, ...] = Field((), max_length=8)
    parameters: int
    training_seconds: float
    hardware: str
    torch_version: str
    validation: Validation
    terms: str = ""  # conditions that come with the training data

    @property
    def name(self) -> str:
        return self.recipe.name

    @property
    def digest(self) -> str:
        """Changes whenever the model's answers could."""
        return "-".join([self.key[:16], *(Path(file).stem for file in self.weights)])
