"""Recomputing one row of the leaderboard, as a job."""

from pathlib import Path

from engine.errors import FewsightError
from engine.evaluation.benchmarks import benchmark_named
from engine.leaderboard import results, timing
from engine.leaderboard.measuring import measure, planned
from engine.models import store
from engine.progress import Progress
from engine.tasks import family_named
from engine.training import jobs


def start(model: str, key: str) -> str:
    """Queue a job that recomputes one row, and return its id.

    Errors that the job would only raise once it started are raised now. An identical active job is
    reused, and ended ones are cleared away.
    """
    card = store.cards().get(model)
    if card is None:
        raise FewsightError(f"No model is called {model[:80]!r}.")
    benchmark = benchmark_named(family_named(card.recipe.family), key)
    if not card.recipe.takes(benchmark.ways):
        raise FewsightError(f"{model} was built for at most {card.recipe.most_ways} classes.")
    benchmark.family.fingerprint()
    for job in listed():
        if not job.active:
            jobs.delete(job.id)
        elif job.request.arguments == {"model": model, "key": key}:
            return job.id
    return jobs.submit(work, model=model, key=key)


def listed() -> list[jobs.Job]:
    """List the jobs that recompute a row, newest first."""
    return jobs.listed(work)


def work(folder: Path, progress: Progress, model: str, key: str) -> None:
    """Score a model on one benchmark, and save the row.

    All models of its family are timed again, so that their times come from this machine.
    """
    cards = store.cards()
    family = cards[model].recipe.family
    benchmark = benchmark_named(family_named(family), key)
    for result in measure([model], only=key, published=benchmark.published, progress=progress):
        results.save(result)
    rivals = [name for name, card in cards.items() if card.recipe.family == family]
    timing.refresh(planned(rivals, key, benchmark.published))
