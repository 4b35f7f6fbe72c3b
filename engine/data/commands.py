"""The `fewsight data` commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import rich.console
import rich.progress
import typer

from engine.data.catalogue import DATA_SETS, SPLITS, data_set
from engine.data.download import download_omniglot
from engine.data.importing import Progress, import_data
from engine.data.splits import available, folder, open_split
from engine.errors import FewsightError

app = typer.Typer(help="Put the image data sets on this machine.", no_args_is_help=True)


@app.command("import")
def import_(
    name: Annotated[str, typer.Argument(help=" or ".join(DATA_SETS))],
    paths: Annotated[list[Path], typer.Argument(help="Folders, archives or Parquet files.")],
    if_missing: Annotated[bool, typer.Option(help="Keep a copy that is already there.")] = False,
) -> None:
    """Import a data set from files that you hold."""
    if not (if_missing and available(name)):
        with _progress_bars() as progress:
            import_data(name, *paths, progress=progress)
    _describe(name)


@app.command()
def download(name: Annotated[str, typer.Argument(help="Only omniglot.")] = "omniglot") -> None:
    """Download Omniglot from its publisher and import it."""
    wanted = data_set(name)
    if name != "omniglot":
        raise FewsightError(
            f"The terms of {wanted.title} forbid redistribution, so it cannot be downloaded here. "
            f"Get a copy, then run: {wanted.command}"
        )
    with _progress_bars() as progress:
        download_omniglot(progress)
    _describe(name)


@app.command("list")
def list_() -> None:
    """Show which data sets are on this machine, with their fingerprints."""
    for name in DATA_SETS:
        try:
            _describe(name)
        except FewsightError as missing:
            typer.echo(missing)


@contextmanager
def _progress_bars() -> Iterator[Progress]:
    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bars:
        bar = bars.add_task("")
        yield lambda activity, done: bars.update(bar, description=activity, completed=100 * done)


def _describe(name: str) -> None:
    splits = {split: open_split(name, split) for split in SPLITS}
    typer.echo(f"{data_set(name).title} is in {folder(name)}")
    for title, split in splits.items():
        classes, examples = split.images.shape[:2]
        typer.echo(f"  {title:<10} {classes:>4} classes x {examples}  {split.fingerprint}")
