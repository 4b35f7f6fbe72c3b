"""The `fewsight predict` command, which adapts a model to a support set and predicts queries."""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.terminal import Dates, Decimal, Device, Sheet, TextEncoding


def predict(
    model: Annotated[str, typer.Argument(help="family/learner, or a model's folder.")],
    support: Annotated[
        Path, typer.Option(help="A table of inputs and targets, or a folder per class.")
    ],
    query: Annotated[Path, typer.Option(help="A table of inputs, or images.")],
    steps: Annotated[int | None, typer.Option(help="Adaptation steps.")] = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
    encoding: TextEncoding = None,
    device: Device = None,
) -> None:
    """Adapt a model to a few examples, and print its predictions as CSV."""
    from engine import load
    from engine.tables import Conventions, as_csv

    conventions = Conventions.checked(
        {"decimal": decimal, "dates": dates, "sheet": sheet, "encoding": encoding}
    )
    loaded = load(model, device=device)
    examples = loaded.encoding.read_support(loaded.family, support, conventions)
    adapted = loaded.adapt(*examples, steps)
    table = adapted.encoding.answer_file(adapted.predict, query, conventions)
    typer.echo(as_csv(table).encode(), nl=False)  # UTF-8 whatever the terminal's encoding
    if adapted.safety_net_acted:
        typer.echo("Note: a step would have diverged, so the safety net shortened it.", err=True)
