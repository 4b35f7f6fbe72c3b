"""The `fewsight bench` command, which scores or times models for the leaderboard."""

from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.terminal import Device, Ship, Workers, print_table
from engine.errors import FewsightError
from engine.progress import progress_bar

if TYPE_CHECKING:
    from engine.evaluation.statistics import Score
    from engine.leaderboard.results import Row


def bench(
    models: Annotated[
        list[str] | None,
        typer.Argument(help="Models, folders or whole families.", show_default="all"),
    ] = None,
    tasks: Annotated[
        int | None,
        typer.Option(
            min=2, max=1_000_000, help="Test tasks a row.", show_default="the benchmark's"
        ),
    ] = None,
    only: Annotated[str, typer.Option(help='One benchmark, such as "5-way 1-shot".')] = "",
    published: Annotated[
        bool, typer.Option("--published", help="Run the papers' own tests, in full.")
    ] = False,
    times: Annotated[
        bool, typer.Option("--times", help="Time one episode on this processor instead.")
    ] = False,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Pass over models whose rows are full and current.")
    ] = False,
    seeds: Annotated[
        int | None,
        typer.Option(min=2, max=20, help="Train each recipe again, until it has this many seeds."),
    ] = None,
    workers: Workers = None,
    device: Device = None,
    ship: Ship = False,
) -> None:
    """Score models on the same seeded test tasks, for the leaderboard."""
    import torch

    from engine.device import choose_device
    from engine.leaderboard import results
    from engine.leaderboard.measuring import measure, unscored
    from engine.models import store

    stored = [name for name, card in store.cards().items() if not card.recipe.table]
    names = _chosen(models or [], ship)
    if seeds and (times or tasks or only or published):
        raise FewsightError("--seeds takes none of --tasks, --only, --published and --times.")
    if (times or seeds) and (outside := [name for name in names if name not in stored]):
        option = "--times" if times else "--seeds"
        raise FewsightError(f"{option} takes stored models, and {outside[0]} is not one.")
    if times:
        return _time(names, only, published, ship)
    if workers is None:  # on a GPU, a second worker draws episodes while the first computes
        workers = torch.get_num_threads() if choose_device(device).type == "cpu" else 2
    if seeds:
        return _retrain(names, seeds, device, workers, ship)
    if reuse and not (names := unscored(names, tasks, only, published, shipped=ship)):
        return typer.echo("Every row is current.")
    rows = []
    with progress_bar() as progress:
        for result in measure(
            names,
            tasks=tasks,
            only=only,
            published=published,
            device=device,
            workers=workers,
            progress=progress,
        ):
            if result.model in stored:  # a folder elsewhere has no row on the leaderboard
                results.save(result, ship=ship)
            rows += [(result.model, row.key, *_cells(row)) for row in result.rows]
    print_table(("model", "benchmark", "score ± 95%", "median", "diverged", "log-lik."), rows)


def _chosen(wanted: list[str], ship: bool) -> list[str]:
    """List the models that were named, and those of whole families that can be scored.

    Any other model of such a family is named and passed over, so that it stops no long run.
    """
    from engine.models import store
    from engine.paths import SHIPPED
    from engine.tasks.control import bodies

    folders = [folder for folder in store.folders() if not ship or folder.is_relative_to(SHIPPED)]
    listed = {f"{folder.parent.name}/{folder.name}": folder for folder in reversed(folders)}
    families = {name.partition("/")[0] for name in listed}
    names = [name for name in wanted if name not in families]
    if ship and (own := [name for name in names if name not in listed]):
        raise FewsightError(f"--ship takes shipped models, and {own[0]} is not one.")
    intact = store.cards()
    for name, folder in reversed(listed.items()):
        if wanted and folder.parent.name not in wanted:
            continue
        try:
            recipe = store.read(folder)[0].recipe
            if recipe.tasks().simulated and not bodies.installed():
                raise FewsightError(f"It needs MuJoCo: {bodies.INSTALL}")
        except FewsightError as error:
            typer.echo(f"Skipped {name}: {error}", err=True)
            continue
        names += [name] * (name in intact and not (recipe.table or recipe.own))
    if not names:
        raise FewsightError("None of these models can be scored.")
    return list(dict.fromkeys(names))


def _time(names: list[str], only: str, published: bool, ship: bool) -> None:
    from engine.leaderboard.measuring import planned
    from engine.leaderboard.timing import refresh

    plan = planned(names, only, published)
    with progress_bar() as progress:
        found = refresh(plan, ship=ship, progress=progress)
    rows = [
        (name, benchmark.key, f"{found.models[name].milliseconds[benchmark.key]:g}")
        for benchmark, models in plan
        for name in models
    ]
    print_table(("model", "benchmark", f"ms on {found.hardware}"), rows)


def _retrain(names: list[str], seeds: int, device: str | None, workers: int, ship: bool) -> None:
    from engine.device import choose_device
    from engine.leaderboard import results
    from engine.leaderboard.entries import entries
    from engine.leaderboard.measuring import measure, unscored
    from engine.leaderboard.seeds import retrainings
    from engine.models import store

    with progress_bar() as progress:
        found = retrainings(
            names, seeds, choose_device(device), ship=ship, workers=workers, progress=progress
        )
        if lacking := unscored(names, None, "", False, shipped=ship):
            found = chain(
                measure(lacking, device=device, workers=workers, progress=progress), found
            )
        for result in found:
            results.save(result, ship=ship)
    cards = store.cards()
    rows = [
        (e.card.name, key, _with_margin(e.row.metric, e.score(e.row.metric)), str(e.seeds))
        for key, board in entries(cards[name] for name in names).items()
        for e in board
    ]
    print_table(("model", "benchmark", "score ± 95%", "seeds"), rows)


def _number(value: float | None) -> str:
    return "overflow" if value is None else f"{value:.4g}"


def _with_margin(metric: str, score: "Score") -> str:
    return f"{metric} {_number(score.mean)}" + (f" ± {score.margin:.2g}" if score.margin else "")


def _cells(row: "Row") -> list[str]:
    metric, score = next(iter(row.scores.items()))
    diverged, likelihood = row.scores.get("diverged"), row.scores.get("log_likelihood")
    return [
        _with_margin(metric, score),
        _number(score.median),
        f"{diverged.mean:.1%}" if diverged else "",
        _number(likelihood.mean) if likelihood else "",
    ]
