"""A recipe that trains in a blink, and real processes that need not import PyTorch again."""

import itertools
import multiprocessing
import os
import signal

from engine.models import store
from engine.recipes.schema import Recipe, Train, Tune
from engine.training import loop

PROCESSES = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
# PyTorch's optimisers import Dynamo on first use, which takes as long as PyTorch itself.
PROCESSES.set_forkserver_preload([__name__, "engine.training.run", "engine.cli", "torch._dynamo"])
DIVERGING = {
    "network": {"hidden": [6]},
    "safety_net": False,
    "step_size": 100.0,
    "learn_step_sizes": False,
    "steps": 20,
}


def tiny(**changes):
    """Three stages, so that what one hands to the next is tested too."""
    stage = Train(iterations=6, tasks=5, validations=3, validation_tasks=8)
    return Recipe(
        family="sinusoid",
        learner="maml",
        options={"network": {"hidden": (6,)}, "steps": 1, "test_steps": 1},
        stages=(stage, stage.changed(iterations=4, validations=0), Tune(tasks=8)),
    ).changed(**changes)


def weights(trained):
    return store.read(trained.folder)[1]


def spawn(home, function, *arguments):
    """Start `function(*arguments)` in a process that saves a checkpoint at every iteration."""
    process = PROCESSES.Process(target=_run, args=(str(home), function, arguments), daemon=True)
    process.start()
    return process


def _run(home, function, arguments):
    os.environ["FEWSIGHT_HOME"] = home
    loop.REPORT_SECONDS = loop.CHECKPOINT_SECONDS = 0
    function(*arguments)


def ended(process):
    process.join(120)
    return process.exitcode


def killed_in_write(number, function, *arguments):
    """Run `function`, and die by SIGKILL in the middle of writing its `number`th file."""
    calls = itertools.count(1)
    os.fsync = lambda file: next(calls) == number and os.kill(os.getpid(), signal.SIGKILL)
    function(*arguments)
