import json

import numpy as np
import pytest
import torch

from dashboard.views.train.figures.training import picture
from engine import load
from engine.data import invented_alphabets
from engine.evaluation.snapshot import quick_score, snapshot
from engine.training import jobs, monitor
from engine.training.monitor import History, extended
from engine.training.quick import quick_recipe
from engine.training.training_jobs import TrainingJob


def test_a_long_curve_is_thinned_evenly_and_a_resumed_one_is_rewritten(monkeypatch):
    monkeypatch.setattr(monitor, "MOST_POINTS", 20)
    curve = []
    for done in range(1, 1001):
        curve = extended(curve, done, 1.0)
    steps = [done for done, _ in curve]
    assert (len(steps), steps[0], steps[-1]) == (20, 1, 1000)
    assert np.diff(steps).max() < 3 * 1000 / 20
    assert max(extended(curve, 500, 2.0)) == (500, 2.0)
    assert extended(curve, 1001, float("nan"))[-1] == (1000, 1.0)


@pytest.mark.parametrize("name", ["sinusoid/np", "clusters/protonet", "omniglot/protonet"])
@pytest.mark.parametrize("diverged", [False, True])
def test_every_kind_of_task_is_recorded_and_drawn(tmp_path, monkeypatch, name, diverged):
    recipe = quick_recipe(*name.split("/"))
    learner, cpu = recipe.build().eval().requires_grad_(False), torch.device("cpu")
    if learner.family.kind == "image":
        alphabets = invented_alphabets(alphabets=1, characters=5, examples=20)
        monkeypatch.setattr(type(learner.family), "source", lambda self, split: alphabets)
    if diverged:
        for parameter in learner.parameters():
            parameter.fill_(torch.nan)
    fit = snapshot(learner, cpu)
    scores = extended([], 1, quick_score(learner, cpu))
    (tmp_path / monitor.HISTORY).write_bytes(History(fit=fit, scores=scores).encoded())
    job = jobs.Job(tmp_path, jobs.Request(work="", arguments={}, created=0), jobs.Status(queued=0))
    run = TrainingJob(job, recipe, "")
    assert run.history.fit == fit
    charts = json.loads(json.dumps(picture(run, []), allow_nan=False))["charts"]
    assert charts[0]["figure"]["data"]
    if fit.kind != "curve" and not diverged:
        totals = np.sum(fit.probabilities, 0 if fit.kind == "plane" else 1)
        assert totals == pytest.approx(1, abs=0.01)


def test_an_agent_is_watched_after_its_one_trained_update():
    agent, cpu = load("navigation/maml", device="cpu").learner, torch.device("cpu")
    before = snapshot(agent, cpu), quick_score(agent, cpu)
    for rates in agent.log_rates.values():
        rates[1:] += 5
    assert (snapshot(agent, cpu), quick_score(agent, cpu)) == before
    for rates in agent.log_rates.values():
        rates[0] += 5
    assert quick_score(agent, cpu) < before[1]
