"""`fewsight predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.terminal import Device


def predict(
    model: Annotated[str, typer.Argument(help="family/learner, or a model's folder.")],
    support: Annotated[Path, typer.Option(help="A table of x and y, or a folder per class.")],
    query: Annotated[Path, typer.Option(help="A table of x, or images.")],
    steps: Annotated[int | None, typer.Option(help="Adaptation steps.")] = None,
    device: Device = None,
) -> None:
    """Adapt a model to a few examples, and print its predictions as CSV."""
    from engine import load
    from engine.encoding import ENCODINGS
    from engine.tables import as_csv

    loaded = load(model, device=device)
    encoding = ENCODINGS[loaded.family.kind]
    adapted = loaded.adapt(*encoding.read_support(loaded.family, support), steps)
    table = adapted.encoding.answer_file(adapted.predict, query)
    sys.stdout.write(as_csv(table))
