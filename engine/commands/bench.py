"""`fewsight bench`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.terminal import Device, Ship, print_table, progress_bar

if TYPE_CHECKING:
    from engine.evaluation.results import Row


def bench(
    models: Annotated[
        list[str] | None,
        typer.Argument(help="Models, folders or whole families.", show_default="all"),
    ] = None,
    tasks: Annotated[int, typer.Option(min=2, max=1_000_000, help="Test tasks a row.")] = 2000,
    device: Device = None,
    ship: Ship = False,
) -> None:
    """Score models on the same seeded test tasks, for the leaderboard."""
    from engine import load, store
    from engine.evaluation import results
    from engine.evaluation.benchmarks import benchmarks_for

    stored = list(store.cards())
    names = [
        name
        for wanted in models or stored
        for name in [s for s in stored if s.startswith(f"{wanted}/")] or [wanted]
    ]
    rows = []
    with progress_bar() as progress:
        for name in names:
            model = load(name, device=device)
            bar = progress.add_task(name, total=tasks * len(benchmarks_for(model.family)))
            result = results.measure(model, tasks, partial(progress.advance, bar))
            progress.remove_task(bar)
            if name in stored:  # a folder elsewhere has no row on the leaderboard
                results.save(result, ship=ship)
            rows += [(name, f"{row.family}, {row.benchmark}", *_cells(row)) for row in result.rows]
    print_table(("model", "benchmark", "score ± 95%", "median", "diverged", "log-lik."), rows)


def _cells(row: "Row") -> list[str]:
    def number(value: float | None) -> str:
        return "overflow" if value is None else f"{value:.4g}"

    metric, score = next(iter(row.scores.items()))
    diverged, likelihood = row.scores.get("diverged"), row.scores.get("log_likelihood")
    return [
        f"{metric} {number(score.mean)}" + (f" ± {score.margin:.2g}" if score.margin else ""),
        number(score.median),
        f"{diverged.mean:.1%}" if diverged else "",
        number(likelihood.mean) if likelihood else "",
    ]
