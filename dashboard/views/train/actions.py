"""Everything that the page can do to the server, as callbacks that check that the visitor may."""

from collections.abc import Callable

from dashboard.live import models
from dashboard.live.state import SceneState
from dashboard.ui.jobs import permitted
from dashboard.views.train.scene import TrainScene
from engine.recipes.schema import Recipe
from engine.training import training_jobs

State = SceneState[TrainScene]


def start(state: State, recipe: Recipe) -> None:
    """Queue a recipe, and show its run."""
    permitted(lambda: state.change(run=training_jobs.start(recipe), compared=None))()


def deleting(state: State, run: training_jobs.TrainingJob) -> Callable[[], None]:
    """Return a callback that deletes a run with its model."""

    def delete() -> None:
        training_jobs.delete(run)
        models.refresh()
        state.change(deleted=run.job.id)

    return permitted(delete)


def restoring(state: State) -> Callable[[], None]:
    """Return a callback that brings back the run that was deleted last."""

    def restore() -> None:
        training_jobs.restore(state.scene.deleted)
        models.refresh()
        state.change(run=state.scene.deleted, compared=None, deleted="")

    return permitted(restore)
