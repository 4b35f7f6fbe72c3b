"""Comparing methods on a user's table or images as a job, which writes its result to a file."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engine.files import write_atomically
from engine.fitting.archive import archived
from engine.fitting.collection import Collection
from engine.fitting.fit import fit_collection
from engine.fitting.image_set import ImageSet
from engine.fitting.images import compare
from engine.fitting.labelling import Labelling
from engine.fitting.layout import Layout
from engine.fitting.plan import Plan
from engine.models.model import Model
from engine.progress import Progress
from engine.tables import Conventions, read_table

ERRORS = "errors.json"


def fit_table(
    folder: Path,
    progress: Progress,
    out: str,
    table: str,
    conventions: dict[str, Any],
    layout: dict[str, Any],
    plan: dict[str, Any],
) -> None:
    """Fit the table in the file `table`, and archive the fit as `out`."""
    errors: dict[str, list[float]] = defaultdict(list)

    def note(method: str, error: float) -> None:
        errors[method].append(error)
        _write(folder / ERRORS, json.dumps(errors).encode())

    cells = read_table(Path(table).read_bytes(), Conventions.checked(conventions))
    collection = Collection.of(cells, Layout.checked(layout))
    _write(Path(out), archived(fit_collection(collection, Plan.checked(plan), progress, note)))


def validation_errors(folder: Path) -> dict[str, list[float]]:
    """Return each method's validation error on each fold that the job in `folder` has finished."""
    try:
        return json.loads((folder / ERRORS).read_bytes())
    except FileNotFoundError:
        return {}


def compare_images(
    folder: Path,
    progress: Progress,
    out: str,
    archives: Sequence[tuple[str, str | None]],
    models: Sequence[str],
    shots: int,
    use_dino: bool,
) -> None:
    """Compare learners on the images in `archives`, as `ImageSet.joined` takes them."""
    image_set = ImageSet.joined((Path(path).read_bytes(), label) for path, label in archives)
    loaded = [Model.load(name) for name in models]
    comparison = compare(image_set, loaded, shots=shots, use_dino=use_dino, progress=progress)
    progress(1, 1, "Labelling the other images")
    _write(Path(out), Labelling.of(comparison).encoded())


def _write(path: Path, content: bytes) -> None:
    """Write a file, unless its folder has gone: its owner has then asked to be forgotten."""
    if path.parent.exists():
        write_atomically(path, content)
