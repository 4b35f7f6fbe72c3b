"""Running studies' trials in parallel, and finding their latest results."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import torch

from engine.device import choose_device, hardware
from engine.errors import FewsightError
from engine.files import write_atomically
from engine.parallel import spread
from engine.progress import Progress, silent
from engine.studies.base import Lab, Study, Trial
from engine.studies.records import Findings, TrialResult, findings_path


def run(
    studies: Sequence[Study],
    lab: Lab,
    folder: Path,
    *,
    workers: int = 1,
    reuse: bool = False,
    progress: Progress = silent,
) -> list[Findings]:
    """Run the studies' trials, and write each study's findings to `folder` once it is complete.

    With `reuse`, stored trials whose models are unchanged are not run again.
    """
    keyed = {s.name: {trial.key(lab.effort): trial for trial in s.trials()} for s in studies}
    runs: dict[str, TrialResult] = {}
    for name in keyed if reuse else ():
        for path in (findings_path(name, shipped=True), folder / f"{name}.json"):
            with suppress(FewsightError):
                runs |= Findings.read(path).runs
    due = {k: trial for trials in keyed.values() for k, trial in trials.items() if k not in runs}
    outcomes = zip(due, spread(partial(_timed, lab), list(due.values()), workers), strict=True)
    found, done = [], 0
    for name, trials in keyed.items():
        while not trials.keys() <= runs.keys():
            key, runs[key] = next(outcomes)
            progress(done := done + 1, len(due), "Running trials")
        found.append(Findings(study=name, runs={key: runs[key] for key in trials}))
        write_atomically(folder / f"{name}.json", found[-1].encoded())
    return found


def _timed(lab: Lab, trial: Trial) -> TrialResult:
    began = time.perf_counter()
    outcome = trial.function(lab, *trial.arguments)
    device = choose_device(lab.device) if outcome.data else torch.device("cpu")
    spent = {"hardware": hardware(device), "seconds": round(time.perf_counter() - began, 1)}
    return outcome.model_copy(update=spent)


def is_current(study: Study, findings: Findings) -> bool:
    """Tell whether the findings hold all of a study's trials, at full effort, on current models."""
    return set(findings.runs) == {trial.key() for trial in study.trials()}


def latest(study: Study) -> Findings:
    """Return the user's own findings if they are complete and current, or else the shipped ones."""
    with suppress(FewsightError):
        own = Findings.read(findings_path(study.name, shipped=False))
        if is_current(study, own):
            return own
    return Findings.read(findings_path(study.name, shipped=True))
