"""The user's training runs: jobs that each make one named model."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from engine.errors import FewsightError
from engine.files import locked
from engine.models import store
from engine.models.card import CARD, Card
from engine.paths import SHIPPED, home
from engine.recipes.schema import Recipe
from engine.training import jobs, trash
from engine.training.checkpoint import checkpoint_path
from engine.training.monitor import History, train_monitored
from engine.training.quick import check
from engine.training.run import recipe_key


@dataclass(frozen=True)
class TrainingJob:
    """Holds a queued or past training job, with its recipe and the recipe's cache key."""

    job: jobs.Job
    recipe: Recipe
    key: str

    @property
    def name(self) -> str:
        """The name of the model that the job trains."""
        return self.recipe.name

    @cached_property
    def history(self) -> History:
        """The job's recorded history, or an empty one if that is missing or damaged."""
        with suppress(FewsightError):  # a run whose record is damaged can still be deleted
            return History.of(self.job.folder)
        return History()

    @property
    def stored(self) -> bool:
        """Whether the model of this name is this run's, and not one that replaced it."""
        with suppress(FewsightError):
            return Card.read(store.user_models() / self.name / CARD).key == self.key
        return False


def listed() -> list[TrainingJob]:
    """List the training jobs, newest first."""
    return among(jobs.listed(train_monitored))


def among(found: Iterable[jobs.Job]) -> list[TrainingJob]:
    """Read the recipes of jobs that train."""
    runs = []
    for job in found:
        with suppress(FewsightError):  # its learner or family may be gone from this release
            arguments = job.request.arguments
            runs.append(TrainingJob(job, Recipe.checked(arguments["recipe"]), arguments["key"]))
    return runs


def start(recipe: Recipe) -> str:
    """Queue a recipe and return its job's id. An existing job for it is reused or resumed."""
    check(recipe)
    key = recipe_key(recipe)
    with locked(home() / "jobs" / "names.lock"):
        runs = listed()
        for run in runs:
            if run.key == key and recipe.variant in (None, run.recipe.variant):
                if run.job.status.state != "finished" or run.stored:
                    jobs.resume(run.job.id)
                    return run.job.id
                jobs.delete(run.job.id)  # its model is gone, so it has to be made again

        def free(named: Recipe) -> bool:
            folders = (root / named.name for root in (SHIPPED, store.user_models()))
            taken = named.name in {run.name for run in listed()}
            return not taken and not any(folder.exists() for folder in folders)

        if recipe.variant is None:
            recipe = next(filter(free, (recipe.changed(variant=f"run-{n}") for n in count(1))))
        elif not free(recipe):
            raise FewsightError(f"The name {recipe.name} is taken. Choose another.")
        return jobs.submit(train_monitored, recipe=recipe.model_dump(mode="json"), key=key)


def delete(run: TrainingJob) -> None:
    """Delete a run that has ended, with its model and, unless another needs it, its checkpoint.

    For a week, `restore` brings them back.
    """
    shared = any(other.key == run.key and other.job.id != run.job.id for other in listed())

    def delete_files() -> None:
        model = [store.user_models() / run.name, store.result_path(run.name, shipped=False)]
        trash.keep(run.job.id, [run.job.folder, checkpoint_path(run.key), *model * run.stored])
        if run.stored:
            store.delete(run.name)
        if not shared:
            checkpoint_path(run.key).unlink(missing_ok=True)

    jobs.delete(run.job.id, also=delete_files)


def deleted() -> dict[str, str]:
    """Return the model's name of each run that can be brought back, by its id, newest first."""
    names = {}
    for id, kept in trash.held().items():
        with suppress(FewsightError):
            request = jobs.Request.read(kept / "jobs" / id / jobs.REQUEST)
            names[id] = Recipe.checked(request.arguments["recipe"]).name
    return names


def restore(id: str) -> None:
    """Bring back a deleted run, unless another run or model has taken its name."""
    with locked(home() / "jobs" / "names.lock"):
        if (name := deleted().get(id)) in {*store.cards(), *(run.name for run in listed())}:
            raise FewsightError(f"The name {name} has been taken since. Delete that run first.")
        trash.restore(id)
