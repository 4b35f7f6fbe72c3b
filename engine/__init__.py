"""Fewsight's engine: task families, meta-learners, training and evaluation."""

from os import PathLike
from typing import TYPE_CHECKING

from engine.errors import FewsightError

if TYPE_CHECKING:
    from engine.model import Model

__all__ = ["FewsightError", "load"]


def load(name: str | PathLike[str], *, device: str | None = None) -> "Model":
    """Open a model by its name, `family/learner[@variant]`, or by its folder."""
    # Imported late so that `fewsight --help` does not wait for torch.
    from engine.model import Model

    return Model.load(name, device=device)
