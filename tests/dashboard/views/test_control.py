import json
from base64 import b64decode
from functools import partial

import numpy as np
import pytest

import engine
from dashboard.figures.series import Series
from dashboard.live import models
from dashboard.views.control import live
from dashboard.views.control.figures import locomotion
from dashboard.views.control.figures.common import signed
from dashboard.views.leaderboard.rows import episode_link
from engine.errors import FewsightError
from engine.evaluation.benchmarks import benchmarks
from engine.tasks import FAMILIES
from engine.tasks.control import bodies
from tests.dashboard.views.pages import open_page, painted

needs_mujoco = pytest.mark.skipif(not bodies.installed(), reason="the mujoco extra is absent")
TRIAL = {"family": "navigation", "learners": ["navigation/maml"], "steps": 1, "seed": 0}


@pytest.fixture(autouse=True)
def fresh_cards():
    models.refresh()


visit = partial(open_page, "control")


def numbers(packed):
    return np.frombuffer(b64decode(packed["bdata"]), "<f4")


def test_the_page_draws_the_engines_own_walks_and_returns():
    data = painted(visit(goal="-0.2,0.4"))
    practice = engine.load("navigation/maml").practise([-0.2, 0.4])
    stages = data["learners"][0]["stages"]
    drawn = practice.rewards[:, :10].sum(2).mean(1)
    assert [stage["score"] for stage in stages] == [signed(value) for value in drawn]
    assert numbers(stages[3]["walks"]) == pytest.approx(practice.states[3, :10].ravel(), abs=1e-5)
    assert [len(learner["stages"]) for learner in data["learners"]] == [4, 4, 4, 1]
    assert f"{(~practice.alive[3, :, -1]).mean():.0%} of its walks" in data["headline"]


def test_a_preview_is_the_picture_that_the_page_settles_on():
    data = painted(visit(view="Bandits", goal="0.9,0.1,0.2,0.3,0.5"))
    assert json.loads(json.dumps(live.preview({"request": json.dumps(data["trial"])}))) == data
    assert data["learners"][0]["arms"][-10:].count(0) >= 9


def test_even_odds_cost_nothing():
    assert "regret is 0" in painted(visit(view="Bandits", goal="0.5,0.5,0.5,0.5,0.5"))["headline"]


def test_each_family_keeps_its_own_goal():
    app = visit(goal="0.1,0.2")
    app.button_group("control-view").set_value("Bandits").run()
    assert len(painted(app)["trial"]["goal"]) == 5
    assert not app.warning
    app.button_group("control-view").set_value("Navigation").run()
    assert painted(app)["trial"]["goal"] == [0.1, 0.2]


@pytest.mark.parametrize("goal", ["0.1", "a,b", "nan,0", "1e9,0", ",", "0," * 500])
def test_a_bad_goal_in_a_link_is_named_and_left_out(goal):
    app = visit(goal=goal)
    assert painted(app)["trial"]["goal"] == [0.35, 0.3]
    assert "goal was left out" in app.warning[0].value


def test_a_model_that_is_no_agent_is_named():
    assert "no agent called" in visit(model="sinusoid/maml").warning[0].value


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"family": "sinusoid"}, "not one of this page's"),
        ({"learners": ["bandit/rl2"]}, "model of navigation"),
        ({"steps": 99}, "steps"),
        ({"family": "ant-direction", "learners": ["ant-direction/maml"], "goal": [1]}, "too slow"),
    ],
)
def test_a_preview_refuses_what_the_page_would_never_ask(change, cause):
    with pytest.raises(FewsightError, match=cause):
        live.preview({"request": json.dumps(TRIAL | {"goal": [0, 0]} | change)})


def test_a_leaderboard_row_opens_its_task():
    [benchmark] = benchmarks(FAMILIES["bandit"])
    page, link = episode_link("bandit/ucb", benchmark, 77, 0)
    trial = painted(visit(**link))["trial"]
    assert (page, trial["learners"][0]) == ("control", "bandit/ucb")
    assert trial["goal"] == pytest.approx(benchmark.episode(77).task[0].tolist(), abs=1e-4)


@needs_mujoco
def test_the_cheetah_is_sent_as_limbs_that_move_the_asked_way():
    data = painted(visit(view="Locomotion", goal="-1"))
    after = data["learners"][0]["stages"][1]
    limbs = numbers(after["limbs"]).reshape(201, len(data["radii"]), 2, 2)
    assert limbs[:, 0, :, 0].mean(1) == pytest.approx(numbers(after["centre"]), abs=1e-4)
    assert limbs[-1, ..., 0].max() < -10
    assert "MAML goes backward" in data["headline"]


def test_without_mujoco_the_page_has_the_measured_returns_and_the_command(monkeypatch):
    monkeypatch.setattr(bodies, "installed", lambda: False)
    app = visit(view="Locomotion")
    assert app.code[0].value == bodies.INSTALL
    assert {"MAML", "Fine-tuning"} <= {line.get("name") for line in painted(app)["figure"]["data"]}


def test_a_second_link_sets_its_goal_though_the_first_had_the_same():
    app = visit(model="bandit/rl2", goal="1,0,0,0,0")
    app.query_params.update(model="bandit-long/rl2", goal="1,0,0,0,0")
    trial = painted(app.run())["trial"]
    assert (trial["family"], trial["goal"]) == ("bandit-long", [1, 0, 0, 0, 0])


def test_the_goal_of_a_view_that_drew_nothing_does_not_reach_the_next(monkeypatch):
    monkeypatch.setattr(bodies, "installed", lambda: False)
    app = visit(view="Locomotion", goal="-1")
    assert not app.button_group("control-view").set_value("Navigation").run().warning


@needs_mujoco
def test_a_bodys_label_is_the_speed_of_the_rollout_that_its_panel_plays():
    model = engine.load("cheetah-direction/finetune")
    practice = model.practise(1, 1, rollouts=5)
    picture = locomotion.picture(model.family, {Series.of("finetune"): practice}, 1)
    for stage in picture["learners"][0]["stages"]:
        centre = np.frombuffer(b64decode(stage["centre"]["bdata"]), stage["centre"]["dtype"])
        assert stage["score"] == f"{signed((centre[-1] - centre[0]) / 10, 2)} m/s"
