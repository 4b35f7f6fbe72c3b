"""Storing a whole fit as one zip archive, with no pickle in it."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from pydantic import ConfigDict

from engine.errors import FewsightError
from engine.files import ZIP_ERRORS
from engine.fitting.collection import Collection
from engine.fitting.fit import Fit
from engine.fitting.layout import Layout
from engine.fitting.verdict import Verdict
from engine.models import store
from engine.models.model import Model
from engine.tables import Conventions
from engine.versioned import Versioned

INDEX, ROWS = "fit.json", "rows.npz"


class _Index(Versioned):
    """Holds all of a fit but its rows and its models."""

    # A method that diverged has an infinite error.
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")

    verdict: Verdict
    meta: str
    test_tasks: tuple[int, ...]
    layout: Layout
    dates: tuple[bool, ...]
    names: tuple[str, ...]
    notes: tuple[str, ...]
    conventions: Conventions


def archived(fit: Fit) -> bytes:
    """Return a fit as a zip archive: its verdict, its rows, and a folder for each model."""
    collection = fit.collection
    index = _Index(
        verdict=fit.verdict,
        meta=fit.meta,
        test_tasks=fit.test_tasks,
        layout=collection.layout,
        dates=collection.dates,
        names=tuple(collection.names),
        notes=collection.notes,
        conventions=collection.conventions,
    )
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(content, "w") as archive:
        folder = Path(name)
        (folder / INDEX).write_bytes(index.encoded())
        np.savez(folder / ROWS, starts=collection.starts, x=collection.x, y=collection.y)
        for method, model in fit.models.items():
            store.write(folder / method, model.card, dict(model.learner.state_dict()))
        for path in folder.rglob("[!.]*.*"):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()


def unarchived(path: Path) -> Fit:
    """Read a fit that `archived` made."""
    try:
        with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(path) as archive:
            index = _Index.decoded(archive.read(INDEX), path)
            archive.extractall(name)
            models = {m: Model.load(Path(name, m), device="cpu") for m in index.verdict.standings}
            with np.load(Path(name, ROWS)) as rows:
                starts, x, y = rows["starts"], rows["x"], rows["y"]
    except (*ZIP_ERRORS, OSError, KeyError) as error:
        raise FewsightError(f"{path} is damaged ({error}).") from None
    names = np.array(index.names, object)
    collection = Collection(
        index.layout, index.dates, names, starts, x, y, index.notes, index.conventions
    )
    return Fit(collection, index.verdict, models, index.meta, index.test_tasks)
