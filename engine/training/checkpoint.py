"""All that a run needs in order to carry on, in one file that is replaced atomically."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from engine.errors import FewsightError
from engine.files import write_atomically
from engine.paths import home
from engine.store import State, serialise


def checkpoint_path(key: str) -> Path:
    return home() / "checkpoints" / f"{key[:24]}.safetensors"


class Position(BaseModel):
    """Batches are seeded by stage and iteration, so this is the random state too."""

    format: int = 1
    stage: int = 0
    iteration: int = 0
    seconds: float = 0.0
    best_loss: float | None = None  # on validation tasks, within this stage


@dataclass
class Checkpoint:
    position: Position = field(default_factory=Position)
    learner: State = field(default_factory=dict)
    optimiser: State = field(default_factory=dict)
    best: State = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        """The checkpoint at `path`, or the start of a run if there is none."""
        if not path.exists():
            return cls()
        try:
            with safe_open(path, "pt") as file:
                checkpoint = cls(Position.model_validate_json(file.metadata()["position"]))
                for key in file.keys():  # noqa: SIM118
                    part, name = key.split("/", 1)
                    getattr(checkpoint, part)[name] = file.get_tensor(key).clone()
        except (SafetensorError, ValidationError) as error:
            message = f"The checkpoint {path} is damaged. Delete it to train from the start."
            raise FewsightError(message) from error
        return checkpoint

    def write(self, path: Path) -> None:
        tensors = {
            f"{part}/{name}": value
            for part in ("learner", "optimiser", "best")
            for name, value in getattr(self, part).items()
        }
        write_atomically(path, serialise(tensors, {"position": self.position.model_dump_json()}))
