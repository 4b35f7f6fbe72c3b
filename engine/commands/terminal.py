"""Options and output that the commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.status import Status
from rich.table import Table

from engine.allocator import keep_freed_memory
from engine.plugins import loading, sources

Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file that adds families or learners."),
]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or mps.", show_default="auto")]
Ship = Annotated[bool, typer.Option("--ship", help="Write into pretrained/ (for maintainers).")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=256, help="Processes.", show_default="one for each core")
]
Decimal = Annotated[str | None, typer.Option(help="point or comma, if a table leaves it open.")]
Dates = Annotated[str | None, typer.Option(help="day-first, month-first or year-first.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
TextEncoding = Annotated[
    str | None, typer.Option(help="For text that is not Unicode: cyrillic, greek, japanese, ...")
]
Periods = Annotated[
    str | None,
    typer.Option(help="What 202401 or Jan-05 counts: days, weeks, months, quarters or numbers."),
]
Percent = Annotated[
    str | None, typer.Option(help="Which of 13 and 12% are percentages: all or marked.")
]
Quotes = Annotated[
    str | None, typer.Option(help="literal if quotes never span lines, or else multiline.")
]
Commas = Annotated[
    str | None, typer.Option(help="The one in an unquoted 1,266: thousands or separators.")
]


def spinner(activity: str) -> Status:
    """Return a spinner for a wait of unknown length. It shows only on a terminal, then clears."""
    return Console(stderr=True).status(activity)


def load_plugins(files: list[Path] | None) -> None:
    """Load these plug-ins, with those that are installed or named in the environment."""
    sources.name_files(*map(sources.File.at, files or ()))
    loading.load_all()


def after_starting(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the option --plugin, and a spinner while PyTorch and the plug-ins load."""

    @wraps(command)
    def started(*, plugins: Plugins = None, **options: Any) -> None:
        keep_freed_memory()
        with spinner("Starting"):
            import_module("engine.models.model")
            load_plugins(plugins)
        command(**options)

    # Typer reads a command's options from its signature and its annotations.
    own = signature(command)
    added = Parameter("plugins", Parameter.KEYWORD_ONLY, default=None, annotation=Plugins)
    vars(started)["__signature__"] = own.replace(parameters=[*own.parameters.values(), added])
    started.__annotations__ = command.__annotations__ | {"plugins": Plugins}
    return started


def print_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """Print rows in aligned columns, without borders."""
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False)
    # A pipe has no width to fit, and a name that is cut short cannot be copied.
    console.width = console.width if console.is_terminal else 1000
    console.print(table)
