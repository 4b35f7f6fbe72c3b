"""The `fewsight models` command, which lists stored models or prints one's card."""

from typing import Annotated

import typer

from engine.commands.terminal import print_table
from engine.errors import FewsightError
from engine.paths import SHIPPED


def models(
    model: Annotated[str | None, typer.Argument(help="Print this model's whole card.")] = None,
) -> None:
    """List the shipped models and your own."""
    from engine.models import store
    from engine.models.card import CARD, Card

    if model:
        typer.echo(store.read(store.locate(model))[0].encoded(), nl=False)
        return
    rows = []
    for folder in store.folders():
        try:
            card = Card.read(folder / CARD)
        except FewsightError as error:
            typer.echo(f"Skipped: {error}", err=True)
            continue
        rows.append(
            (
                f"{folder.parent.name}/{folder.name}",
                "shipped" if folder.is_relative_to(SHIPPED) else "yours",
                f"{card.parameters:,}",
                f"{card.training_seconds:,.0f} s",
                card.validation.summary,
            )
        )
    print_table(("model", "origin", "parameters", "training", "validation"), rows)
